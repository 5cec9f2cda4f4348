! The module mp_wsm6 of NCAR's MMM-physics, on libwsm5. It needs wsm5.f90. The manual is docs/mpas.md.

! What mp_wsm6, mp_wsm6_effectrad and MPAS's module_mp_wsm6 share. Hosts import every public name of those modules, so
! these names need a module of their own. wsm5-mpas takes this file up to the end of this module.
module mp_wsm6_library
  use, intrinsic :: iso_fortran_env, only: error_unit
  use ccpp_kind_types, only: kind_phys
  use wsm5
  implicit none
  private
  public :: start, host_constants, limit_radii, diagnose, reflectivity, refl10cm_wsm6, make_clear_air, row, check

  ! One handle serves every OpenMP thread.
  type(wsm5_handle), save, protected, public :: handle
  logical, save :: started = .false., is_hail

  ! WRF's constants, with the densities that the host gave at the start.
  type(wsm5_constants), save, protected, public :: first_constants

  ! A host may point this at a routine that logs a message and ends the run.
  procedure(wsm5_logger), pointer, save, public :: fatal_error => null()

  ! The indices of the inputs of diagnose.
  integer, parameter, public :: at_t = 1, at_q = 2, at_qc = 3, at_qi = 4, at_qr = 5, at_qs = 6, at_qg = 7, at_den = 8, &
    at_p = 9, at_delz = 10

contains

  ! Makes the handle. Without a logger, the library's lines go to standard error.
  subroutine start(denr, dens, hail_opt, rank, logger)
    real(kind_phys), intent(in) :: denr, dens
    integer, intent(in) :: hail_opt, rank
    procedure(wsm5_logger), optional :: logger
    type(wsm5_options) :: options

    first_constants = wsm5_wrf_constants()
    first_constants%denr = denr
    first_constants%dens = dens
    if (started .and. (is_hail .eqv. hail_opt == 1)) return
    call wsm5_destroy(handle)
    is_hail = hail_opt == 1
    options = wsm5_options(scheme=WSM5_SCHEME_WSM6, rank=rank, parameters=merge('hail_opt=1', 'hail_opt=0', is_hail))
    options%device = wsm5_rank_in_node(rank)
    call check(wsm5_create_from_env(handle, options, logger))
    started = .true.
  end subroutine start

  ! The constants of the start, with those that the host passes to every step.
  pure function host_constants(cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr) result(new)
    real(kind_phys), intent(in) :: cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr
    type(wsm5_constants) :: new

    associate (old => first_constants)
      new = wsm5_constants(old%size, cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr, &
        old%dens, old%re_cloud_background, old%re_ice_background, old%re_snow_background)
    end associate
  end function host_constants

  ! Sets the radii of empty cells, and the largest radii, m.
  pure subroutine limit_radii(constants, re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max)
    type(wsm5_constants), intent(inout) :: constants
    real(kind_phys), intent(in) :: re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max

    constants%re_cloud_background = re_qc_bg
    constants%re_ice_background = re_qi_bg
    constants%re_snow_background = re_qs_bg
    constants%re_cloud_max = re_qc_max
    constants%re_ice_max = re_qi_max
    constants%re_snow_max = re_qs_max
  end subroutine limit_radii

  ! The radii or the reflectivity of a row of columns, by a step of 0 s.
  recursive subroutine diagnose(constants, its, ite, kts, kte, air, re_cloud, re_ice, re_snow, refl_10cm)
    type(wsm5_constants), intent(in) :: constants
    integer, intent(in) :: its, ite, kts, kte
    real(kind_phys), intent(inout) :: air(its:ite, kts:kte, 1, at_delz)
    real(kind_phys), dimension(its:ite, kts:kte, 1), intent(inout), optional :: re_cloud, re_ice, re_snow, refl_10cm
    real(kind_phys), dimension(its:ite, 1) :: rain, rainncv, sr

    rain = 0
    call check(wsm5_step(handle, 0.0_kind_phys, row(its, ite, kts, kte), t=air(:, :, :, at_t), q=air(:, :, :, at_q), &
      qc=air(:, :, :, at_qc), qi=air(:, :, :, at_qi), qr=air(:, :, :, at_qr), qs=air(:, :, :, at_qs), &
      qg=air(:, :, :, at_qg), den=air(:, :, :, at_den), p=air(:, :, :, at_p), delz=air(:, :, :, at_delz), &
      rain=rain, rainncv=rainncv, sr=sr, re_cloud=re_cloud, re_ice=re_ice, re_snow=re_snow, refl_10cm=refl_10cm, &
      constants=constants))
  end subroutine diagnose

  ! The reflectivity of a row of columns, dBZ. It already has the floor of -35 that hosts apply.
  recursive subroutine reflectivity(its, ite, kts, kte, q, qr, qs, qg, t, p, dbz)
    integer, intent(in) :: its, ite, kts, kte
    real(kind_phys), dimension(its:ite, kts:kte), intent(in) :: q, qr, qs, qg, t, p
    real(kind_phys), intent(out) :: dbz(its:ite, kts:kte)
    real(kind_phys), allocatable :: air(:, :, :)

    call make_clear_air(air, its, ite, kts, kte)
    air(:, :, at_q) = q
    air(:, :, at_qr) = qr
    air(:, :, at_qs) = qs
    air(:, :, at_qg) = qg
    air(:, :, at_t) = t
    air(:, :, at_p) = p
    dbz = -35
    call diagnose(first_constants, its, ite, kts, kte, air, refl_10cm=dbz)
  end subroutine reflectivity

  ! The same for one column, as MMM-physics declares it.
  recursive subroutine refl10cm_wsm6(qv1d, qr1d, qs1d, qg1d, t1d, p1d, dBZ, kts, kte)
    integer, intent(in) :: kts, kte
    real(kind_phys), dimension(kts:kte), intent(in) :: qv1d, qr1d, qs1d, qg1d, t1d, p1d
    real(kind_phys), intent(inout) :: dBZ(kts:kte)

    call reflectivity(1, 1, kts, kte, qv1d, qr1d, qs1d, qg1d, t1d, p1d, dBZ)
  end subroutine refl10cm_wsm6

  ! Allocates the inputs of diagnose, and fills them with values that are harmless where a diagnostic does not use them.
  pure subroutine make_clear_air(air, its, ite, kts, kte)
    real(kind_phys), allocatable, intent(out) :: air(:, :, :)
    integer, intent(in) :: its, ite, kts, kte
    real(kind_phys), parameter :: clear_air(at_delz) = [280, 0, 0, 0, 0, 0, 0, 1, 80000, 100]
    integer :: n

    allocate (air(its:ite, kts:kte, at_delz))
    do n = 1, at_delz
      air(:, :, n) = clear_air(n)
    end do
  end subroutine make_clear_air

  pure type(wsm5_bounds) function row(its, ite, kts, kte)
    integer, intent(in) :: its, ite, kts, kte

    row = wsm5_bounds(its, ite, 1, 1, kts, kte, its, ite, 1, 1, kts, kte)
  end function row

  ! Ends the run if a call failed, since neither MPAS nor WRF reads errflg. Under WSM5_ON_ERROR=warn the handle has
  ! logged the failure and the run goes on, unless it was the handle itself that could not be made.
  recursive subroutine check(status)
    integer, intent(in) :: status
    character(:), allocatable :: message

    if (status == WSM5_OK) return
    if (.not. wsm5_stops_on_error(handle)) return
    !$omp critical (wsm5_fatal_error)
    message = 'wsm5: error: '//wsm5_last_error()
    if (status == WSM5_ERROR_BAD_COLUMNS) message = message//'. The usual cause is a time step that is too long'
    if (associated(fatal_error)) call fatal_error(message)
    write (error_unit, '(a)') message
    flush (error_unit)
    error stop 1
    !$omp end critical (wsm5_fatal_error)
  end subroutine check

end module mp_wsm6_library

module mp_wsm6
  use ccpp_kind_types, only: kind_phys
  use mp_wsm6_library
  use wsm5, only: wsm5_constants, wsm5_step
  implicit none
  private
  public :: mp_wsm6_init, mp_wsm6_run, mp_wsm6_finalize, refl10cm_wsm6

  ! For hosts that import them. They keep these values whatever WSM5_PARAMETERS says, and nothing here reads them.
  real(kind_phys), parameter, public :: alpha = 0.12_kind_phys, n0s = 2e6_kind_phys, n0smax = 1e11_kind_phys
  real(kind_phys), save, public :: pidn0s, pidnc

contains

  ! Call this outside parallel regions.
  subroutine mp_wsm6_init(den0, denr, dens, cl, cpv, hail_opt, errmsg, errflg)
    real(kind_phys), intent(in) :: den0, denr, dens, cl, cpv
    integer, intent(in) :: hail_opt
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    real(kind_phys), parameter :: pi = 4*atan(1.0_kind_phys)

    pidn0s = pi*dens*n0s
    pidnc = pi*denr/6
    call start(denr, dens, hail_opt, rank=0)
    errmsg = ''
    errflg = 0
  end subroutine mp_wsm6_init

  subroutine mp_wsm6_finalize(errmsg, errflg)
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    errmsg = ''
    errflg = 0
  end subroutine mp_wsm6_finalize

  ! Advances the columns its:ite by delt seconds. The optional arguments come in pairs.
  recursive subroutine mp_wsm6_run(t, q, qc, qi, qr, qs, qg, den, p, delz, delt, g, cpd, cpv, rd, rv, t0c, ep1, ep2, &
      qmin, xls, xlv0, xlf0, den0, denr, cliq, cice, psat, rain, rainncv, sr, snow, snowncv, graupel, graupelncv, &
      rainprod2d, evapprod2d, its, ite, kts, kte, errmsg, errflg)
    integer, intent(in) :: its, ite, kts, kte
    real(kind_phys), dimension(its:, :), intent(inout) :: t, q, qc, qi, qr, qs, qg
    real(kind_phys), dimension(its:, :), intent(in) :: den, p, delz
    real(kind_phys), intent(in) :: delt, g, cpd, cpv, rd, rv, t0c, ep1, ep2, qmin, xls, xlv0, xlf0, den0, denr, cliq, &
      cice, psat
    real(kind_phys), dimension(its:), intent(inout) :: rain, rainncv, sr
    real(kind_phys), dimension(its:), intent(inout), optional :: snow, snowncv, graupel, graupelncv
    real(kind_phys), dimension(its:, :), intent(inout), optional :: rainprod2d, evapprod2d
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    type(wsm5_constants) :: constants
    real(kind_phys) :: frozen(its:ite, 4), unused(1, 2)
    logical :: has_snow, has_graupel

    errmsg = ''
    errflg = 0
    constants = host_constants(cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr)
    has_snow = present(snow) .and. present(snowncv)
    has_graupel = present(graupel) .and. present(graupelncv)
    frozen = 0
    if (has_snow) frozen(:, 1) = snow(:ite)
    if (has_graupel) frozen(:, 3) = graupel(:ite)
    if (present(rainprod2d) .and. present(evapprod2d)) then
      call step(.true., rainprod2d(:ite, kts:kte), evapprod2d(:ite, kts:kte))
    else
      call step(.false., unused(:, 1:1), unused(:, 2:2))
    end if
    if (has_snow) snow(:ite) = frozen(:, 1)
    if (has_snow) snowncv(:ite) = frozen(:, 2)
    if (has_graupel) graupel(:ite) = frozen(:, 3)
    if (has_graupel) graupelncv(:ite) = frozen(:, 4)

  contains

    recursive subroutine step(do_scavenging, rainprod, evapprod)
      logical, intent(in) :: do_scavenging
      real(kind_phys), dimension(:, :), intent(inout) :: rainprod, evapprod

      call advance(delt, constants, its, ite, kts, kte, t(:ite, kts:kte), q(:ite, kts:kte), qc(:ite, kts:kte), &
        qi(:ite, kts:kte), qr(:ite, kts:kte), qs(:ite, kts:kte), qg(:ite, kts:kte), den(:ite, kts:kte), &
        p(:ite, kts:kte), delz(:ite, kts:kte), rain(:ite), rainncv(:ite), sr(:ite), frozen, do_scavenging, &
        rainprod, evapprod)
    end subroutine step

  end subroutine mp_wsm6_run

  ! Steps one row. The arrays have explicit shapes, so the compiler packs those slices that are strided, and no others.
  recursive subroutine advance(delt, constants, its, ite, kts, kte, t, q, qc, qi, qr, qs, qg, den, p, delz, &
      rain, rainncv, sr, frozen, do_scavenging, rainprod, evapprod)
    real(kind_phys), intent(in) :: delt
    type(wsm5_constants), intent(in) :: constants
    integer, intent(in) :: its, ite, kts, kte
    real(kind_phys), dimension(its:ite, kts:kte, 1), intent(inout) :: t, q, qc, qi, qr, qs, qg
    real(kind_phys), dimension(its:ite, kts:kte, 1), intent(in) :: den, p, delz
    real(kind_phys), dimension(its:ite, 1), intent(inout) :: rain, rainncv, sr
    ! snow, snowncv, graupel and graupelncv.
    real(kind_phys), intent(inout) :: frozen(its:ite, 1, 4)
    logical, intent(in) :: do_scavenging
    real(kind_phys), dimension(1, 1, *), intent(inout) :: rainprod, evapprod

    call check(wsm5_step(handle, delt, row(its, ite, kts, kte), t=t, q=q, qc=qc, qi=qi, qr=qr, qs=qs, qg=qg, den=den, &
      p=p, delz=delz, rain=rain, rainncv=rainncv, sr=sr, snow=frozen(:, :, 1), snowncv=frozen(:, :, 2), &
      graupel=frozen(:, :, 3), graupelncv=frozen(:, :, 4), rainprod=rainprod, evapprod=evapprod, &
      do_scavenging=do_scavenging, constants=constants))
  end subroutine advance

end module mp_wsm6
