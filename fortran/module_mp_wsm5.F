! WRF 4's phys/module_mp_wsm5.F on libwsm5. wsm5-wrf puts it there, after wsm5.f90. The manual is docs/wrf.md.
! WRF sends this file through cpp -traditional, so no comment may hold a C comment or end in a backslash.

! WRF's routine has the name of the library's module, and no scope can see both. This module stands between them.
module module_mp_wsm5_library
  use wsm5
  implicit none
end module module_mp_wsm5_library

module module_mp_wsm5
  use module_mp_wsm5_library
#ifndef WSM5_FIXED_BACKGROUND_RADII
  use module_model_constants, only: re_qc_bg, re_qi_bg, re_qs_bg
#endif
  implicit none
  private
  public :: wsm5, wsm5init

#ifdef WSM5_FIXED_BACKGROUND_RADII
  ! The effective radii of empty cells (m) up to WRF 4.2.1, which has no names for them.
  real, parameter :: re_qc_bg = 2.51e-6, re_qi_bg = 10.01e-6, re_qs_bg = 25.e-6
#endif

  ! One handle serves every nest and every OpenMP thread.
  type(wsm5_handle), save :: handle
  logical, save :: started = .false.

  ! The one constant that WRF gives to wsm5init alone, kg m-3.
  real, save :: snow_density

contains

  ! WRF calls this for each nest, outside its parallel regions.
  subroutine wsm5init(den0, denr, dens, cl, cpv, allowed_to_read)
    real, intent(in) :: den0, denr, dens, cl, cpv
    logical, intent(in) :: allowed_to_read
    type(wsm5_options) :: options

    snow_density = dens
    call wrf_get_myproc(options%rank)
    ! Collective, so a rank takes part even if an earlier nest has made its handle.
    options%device = rank_in_node()
    if (started) return
    if (wsm5_create_from_env(handle, options, log_line) /= WSM5_OK) call fail()
    started = .true.
  end subroutine wsm5init

  ! Advances a tile by delt seconds. WRF passes the arguments by keyword.
  subroutine wsm5(th, q, qc, qr, qi, qs, den, pii, p, delz, delt, g, cpd, cpv, rd, rv, t0c, ep1, ep2, qmin, &
      xls, xlv0, xlf0, den0, denr, cliq, cice, psat, rain, rainncv, snow, snowncv, sr, &
      refl_10cm, diagflag, do_radar_ref, has_reqc, has_reqi, has_reqs, re_cloud, re_ice, re_snow, &
      ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte)
    integer, intent(in) :: ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte
    real, dimension(ims:ime, kms:kme, jms:jme), intent(inout) :: th, q, qc, qr, qi, qs
    real, dimension(ims:ime, kms:kme, jms:jme), intent(in) :: den, pii, p, delz
    real, intent(in) :: delt, g, cpd, cpv, rd, rv, t0c, ep1, ep2, qmin, xls, xlv0, xlf0, den0, denr, cliq, cice, psat
    real, dimension(ims:ime, jms:jme), intent(inout) :: rain, rainncv, sr
    real, dimension(ims:ime, jms:jme), intent(inout), optional :: snow, snowncv
    ! Unless they are asked for, these may be dummies of one element.
    real, dimension(ims:ime, kms:kme, jms:*), intent(inout) :: refl_10cm, re_cloud, re_ice, re_snow
    logical, intent(in), optional :: diagflag
    integer, intent(in), optional :: do_radar_ref
    integer, intent(in) :: has_reqc, has_reqi, has_reqs
    type(wsm5_constants) :: constants
    logical :: do_refl
    integer :: status

    constants = wsm5_wrf_constants()
    constants%cpd = cpd
    constants%cpv = cpv
    constants%rv = rv
    constants%ep2 = ep2
    constants%cliq = cliq
    constants%cice = cice
    constants%t0c = t0c
    constants%psat = psat
    constants%xlv0 = xlv0
    constants%xls = xls
    constants%xlf0 = xlf0
    constants%qmin = qmin
    constants%den0 = den0
    constants%denr = denr
    constants%dens = snow_density
    constants%re_cloud_background = re_qc_bg
    constants%re_ice_background = re_qi_bg
    constants%re_snow_background = re_qs_bg

    do_refl = .false.
    if (present(diagflag) .and. present(do_radar_ref)) do_refl = diagflag .and. do_radar_ref == 1

    status = wsm5_step(handle, delt, wsm5_bounds(ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte), &
      th=th, q=q, qc=qc, qi=qi, qr=qr, qs=qs, pii=pii, den=den, p=p, delz=delz, &
      rain=rain, rainncv=rainncv, sr=sr, snow=snow, snowncv=snowncv, &
      re_cloud=re_cloud, re_ice=re_ice, re_snow=re_snow, do_radii=all([has_reqc, has_reqi, has_reqs] /= 0), &
      refl_10cm=refl_10cm, do_refl=do_refl, constants=constants)
    if (status == WSM5_OK) return
    if (wsm5_stops_on_error(handle)) call fail()
  end subroutine wsm5

  ! The library takes this modulo the number of GPUs, which spreads a node's ranks over them.
  integer function rank_in_node()
#if defined(DM_PARALLEL) && !defined(STUBMPI)
    include 'mpif.h'
    integer :: everyone, node, error

    call wrf_get_dm_communicator(everyone)
    call mpi_comm_split_type(everyone, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, node, error)
    call mpi_comm_rank(node, rank_in_node, error)
    call mpi_comm_free(node, error)
#else
    rank_in_node = 0
#endif
  end function rank_in_node

  subroutine log_line(line)
    character(*), intent(in) :: line

    call wrf_message(line)
  end subroutine log_line

  subroutine fail()
    call wrf_error_fatal('wsm5: '//wsm5_last_error())
  end subroutine fail

end module module_mp_wsm5
