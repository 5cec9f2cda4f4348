! The module mp_wsm6 of NCAR's MMM-physics, which MPAS calls, on libwsm5. It needs wsm5.f90. The manual is docs/mpas.md.

! What mp_wsm6 and mp_wsm6_effectrad share. Hosts import all of their public names, so these stand apart.
module mp_wsm6_library
  use, intrinsic :: iso_fortran_env, only: error_unit
  use ccpp_kind_types, only: kind_phys
  use wsm5
  implicit none
  private
  public :: start, advance, diagnose, report

  ! One handle serves every OpenMP thread.
  type(wsm5_handle), save :: handle
  logical, save :: started = .false., is_hail

  ! WRF's constants, but for those that the host gave at the start.
  type(wsm5_constants), save, protected, public :: first_constants

  ! The places of the inputs of diagnose, and harmless values for those that a diagnostic does not use.
  integer, parameter, public :: at_t = 1, at_q = 2, at_qc = 3, at_qi = 4, at_qr = 5, at_qs = 6, at_qg = 7, at_den = 8, &
    at_p = 9, at_delz = 10
  real(kind_phys), parameter, public :: clear_air(at_delz) = [280, 0, 0, 0, 0, 0, 0, 1, 80000, 100]

contains

  integer function start(denr, dens, hail_opt) result(status)
    real(kind_phys), intent(in) :: denr, dens
    integer, intent(in) :: hail_opt

    first_constants = wsm5_wrf_constants()
    first_constants%denr = denr
    first_constants%dens = dens
    status = WSM5_OK
    if (started .and. (is_hail .eqv. hail_opt == 1)) return
    call wsm5_destroy(handle)
    is_hail = hail_opt == 1
    status = wsm5_create_from_env(handle, &
      wsm5_options(scheme=WSM5_SCHEME_WSM6, parameters=merge('hail_opt=1', 'hail_opt=0', is_hail)))
    started = status == WSM5_OK
  end function start

  ! Steps one row. The arrays have explicit shapes, so the compiler packs those slices that are strided, and no others.
  recursive integer function advance(delt, constants, its, ite, kts, kte, t, q, qc, qi, qr, qs, qg, den, p, delz, &
      rain, rainncv, sr, frozen, do_scavenging, rainprod, evapprod) result(status)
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

    status = wsm5_step(handle, delt, row(its, ite, kts, kte), t=t, q=q, qc=qc, qi=qi, qr=qr, qs=qs, qg=qg, den=den, &
      p=p, delz=delz, rain=rain, rainncv=rainncv, sr=sr, snow=frozen(:, :, 1), snowncv=frozen(:, :, 2), &
      graupel=frozen(:, :, 3), graupelncv=frozen(:, :, 4), rainprod=rainprod, evapprod=evapprod, &
      do_scavenging=do_scavenging, constants=constants)
  end function advance

  ! The radii or the reflectivity of a row, by a step of 0 s.
  recursive integer function diagnose(constants, its, ite, kts, kte, air, re_cloud, re_ice, re_snow, refl_10cm) &
      result(status)
    type(wsm5_constants), intent(in) :: constants
    integer, intent(in) :: its, ite, kts, kte
    real(kind_phys), intent(inout) :: air(its:ite, kts:kte, 1, at_delz)
    real(kind_phys), dimension(its:ite, kts:kte, 1), intent(inout), optional :: re_cloud, re_ice, re_snow, refl_10cm
    real(kind_phys), dimension(its:ite, 1) :: rain, rainncv, sr

    rain = 0
    status = wsm5_step(handle, 0.0_kind_phys, row(its, ite, kts, kte), t=air(:, :, :, at_t), q=air(:, :, :, at_q), &
      qc=air(:, :, :, at_qc), qi=air(:, :, :, at_qi), qr=air(:, :, :, at_qr), qs=air(:, :, :, at_qs), &
      qg=air(:, :, :, at_qg), den=air(:, :, :, at_den), p=air(:, :, :, at_p), delz=air(:, :, :, at_delz), &
      rain=rain, rainncv=rainncv, sr=sr, re_cloud=re_cloud, re_ice=re_ice, re_snow=re_snow, refl_10cm=refl_10cm, &
      constants=constants)
  end function diagnose

  pure type(wsm5_bounds) function row(its, ite, kts, kte)
    integer, intent(in) :: its, ite, kts, kte

    row = wsm5_bounds(its, ite, 1, 1, kts, kte, its, ite, 1, 1, kts, kte)
  end function row

  ! A status as a flag and a message. A host may never look at them, so a failure is printed too.
  recursive subroutine report(status, errmsg, errflg)
    integer, intent(in) :: status
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    errmsg = ''
    errflg = 0
    if (status == WSM5_OK) return
    if (.not. wsm5_stops_on_error(handle)) return
    errmsg = 'wsm5: '//wsm5_last_error()
    errflg = status
    write (error_unit, '(2a)') 'wsm5: error: ', wsm5_last_error()
  end subroutine report

end module mp_wsm6_library

module mp_wsm6
  use ccpp_kind_types, only: kind_phys
  use mp_wsm6_library
  use wsm5, only: wsm5_constants, WSM5_OK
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
    call report(start(denr, dens, hail_opt), errmsg, errflg)
  end subroutine mp_wsm6_init

  subroutine mp_wsm6_finalize(errmsg, errflg)
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call report(WSM5_OK, errmsg, errflg)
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

    constants = first_constants
    constants = wsm5_constants(constants%size, cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, &
      denr, constants%dens, constants%re_cloud_background, constants%re_ice_background, constants%re_snow_background)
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
      integer :: status

      status = advance(delt, constants, its, ite, kts, kte, t(:ite, kts:kte), q(:ite, kts:kte), qc(:ite, kts:kte), &
        qi(:ite, kts:kte), qr(:ite, kts:kte), qs(:ite, kts:kte), qg(:ite, kts:kte), den(:ite, kts:kte), &
        p(:ite, kts:kte), delz(:ite, kts:kte), rain(:ite), rainncv(:ite), sr(:ite), frozen, do_scavenging, &
        rainprod, evapprod)
      call report(status, errmsg, errflg)
    end subroutine step

  end subroutine mp_wsm6_run

  ! The reflectivity of one column, dBZ. It already has the floor of -35 that hosts apply.
  recursive subroutine refl10cm_wsm6(qv1d, qr1d, qs1d, qg1d, t1d, p1d, dBZ, kts, kte)
    integer, intent(in) :: kts, kte
    real(kind_phys), dimension(kts:kte), intent(in) :: qv1d, qr1d, qs1d, qg1d, t1d, p1d
    real(kind_phys), intent(inout) :: dBZ(kts:kte)
    real(kind_phys) :: air(kts:kte, size(clear_air))
    character(1) :: errmsg
    integer :: errflg

    air = spread(clear_air, 1, size(air, 1))
    air(:, at_q) = qv1d
    air(:, at_qr) = qr1d
    air(:, at_qs) = qs1d
    air(:, at_qg) = qg1d
    air(:, at_t) = t1d
    air(:, at_p) = p1d
    dBZ = -35
    call report(diagnose(first_constants, 1, 1, kts, kte, air, refl_10cm=dBZ), errmsg, errflg)
  end subroutine refl10cm_wsm6

end module mp_wsm6
