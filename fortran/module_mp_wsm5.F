! WRF 4's phys/module_mp_wsm5.F on libwsm5. wsm5-wrf puts it there, after wsm5.f90. The manual is docs/wrf.md.
! WRF sends this file through cpp -traditional, so no comment may hold a C comment or end in a backslash.

! What WSM5 and WSM6 share. It also stands between the module wsm5 and WRF's routine wsm5, as no scope can see both.
module module_mp_wsm5_library
  use, intrinsic :: iso_c_binding, only: c_associated, c_loc
  use wsm5
#ifndef WSM5_FIXED_BACKGROUND_RADII
  use module_model_constants, only: re_qc_bg, re_qi_bg, re_qs_bg
#endif
#if (EM_CORE == 1)
  use module_domain, only: current_grid, domain_clock_get
#endif
#ifdef WSM5_RATES
  use module_mp_wsm5_rates, only: prepare_rates, accumulate_rates
#endif
  implicit none
  private
  public :: start, advance, host_constants, check_parameters, parameters_in_use
  public :: wsm5_bounds, wsm5_constants, WSM5_SCHEME_WSM5, WSM5_SCHEME_WSM6

#ifdef WSM5_FIXED_BACKGROUND_RADII
  ! The effective radii of empty cells (m) up to WRF 4.2.1, which has no names for them.
  real, parameter :: re_qc_bg = 2.51e-6, re_qi_bg = 10.01e-6, re_qs_bg = 25.e-6
#endif

  ! WRF's build defines the most domains that a run may have.
#ifndef MAX_DOMAINS_F
#define MAX_DOMAINS_F 21
#endif
  integer, parameter, public :: max_domains = MAX_DOMAINS_F, longest_text = 4096

  ! The domain whose microphysics WRF is about to start, its parameters, and those in its restart file, if any.
  type, public :: starting_domain
    integer :: id = 1
    character(:), allocatable :: parameters, before_restart
  end type starting_domain
  type(starting_domain), save, public :: starting

  ! A domain's handle, which serves all OpenMP threads, and the parameters that it was asked for.
  type :: started_scheme
    type(wsm5_handle) :: handle
    character(:), allocatable :: parameters
  end type started_scheme
  type(started_scheme), save :: started(max_domains, WSM5_SCHEME_WSM5:WSM5_SCHEME_WSM6)

  ! The one constant that WRF gives only at the start, kg m-3.
  real, save :: snow_density

contains

  ! WRF starts a scheme outside its parallel regions, at least once for each domain. After a nest moves it does so
  ! once for each rectangle of new cells, so ranks come here unequally often, and nothing may be collective.
  subroutine start(scheme, dens, hail_opt)
    integer, intent(in) :: scheme, hail_opt
    real, intent(in) :: dens
    character(:), allocatable :: text

    snow_density = dens
    if (allocated(started(starting%id, scheme)%parameters)) return
    text = merge('hail_opt=1', 'hail_opt=0', hail_opt == 1)
    if (allocated(starting%parameters)) text = text//','//starting%parameters
    started(starting%id, scheme) = started_scheme(handle_for(scheme, text), text)

    if (.not. allocated(starting%before_restart)) return
    text = wsm5_parameters(started(starting%id, scheme)%handle)
    if (text /= starting%before_restart) call wrf_message(about(starting%id)// &
      'the parameters change at this restart, from "'//starting%before_restart//'" to "'//text//'"')
  end subroutine start

  ! Domains with the same parameters share a handle, and so its threads and GPU buffers.
  type(wsm5_handle) function handle_for(scheme, parameters) result(handle)
    integer, intent(in) :: scheme
    character(*), intent(in) :: parameters
    type(wsm5_options) :: options
    integer :: id

    do id = 1, max_domains
      if (.not. allocated(started(id, scheme)%parameters)) cycle
      handle = started(id, scheme)%handle
      if (started(id, scheme)%parameters == parameters) return
    end do
    options%scheme = scheme
    options%parameters = parameters
    call wrf_get_myproc(options%rank)
    options%device = wsm5_rank_in_node(options%rank)
    if (wsm5_create_from_env(handle, options, log_line) /= WSM5_OK) call wrf_error_fatal(about(starting%id)//wsm5_last_error())
  end function handle_for

  ! Stops the run unless a domain's entry in the namelist is valid.
  subroutine check_parameters(id, parameters)
    integer, intent(in) :: id
    character(*), intent(in) :: parameters
    type(wsm5_handle) :: handle

    if (wsm5_create(handle, wsm5_options(backend=WSM5_BACKEND_CPU, parameters=parameters)) /= WSM5_OK) &
      call wrf_error_fatal(about(id)//'wsm_parameters in namelist.input: '//wsm5_last_error())
    call wsm5_destroy(handle)
  end subroutine check_parameters

  ! Those of a domain's parameters that differ from the defaults. Not allocated if it uses neither scheme.
  subroutine parameters_in_use(id, text)
    integer, intent(in) :: id
    character(:), allocatable, intent(out) :: text
    integer :: scheme

    do scheme = WSM5_SCHEME_WSM5, WSM5_SCHEME_WSM6
      if (allocated(started(id, scheme)%parameters)) text = wsm5_parameters(started(id, scheme)%handle)
    end do
  end subroutine parameters_in_use

  function host_constants(cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr) result(constants)
    real, intent(in) :: cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr
    type(wsm5_constants) :: constants

    constants = wsm5_wrf_constants()
    constants = wsm5_constants(constants%size, cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, &
      den0, denr, snow_density, re_qc_bg, re_qi_bg, re_qs_bg)
  end function host_constants

  ! Advances a tile in WRF's own arrays by delt seconds. Diagnostics that are not asked for may be dummies.
  subroutine advance(scheme, delt, bounds, constants, th, q, qc, qr, qi, qs, den, pii, p, delz, rain, rainncv, sr, &
      snow, snowncv, refl_10cm, diagflag, do_radar_ref, has_reqc, has_reqi, has_reqs, re_cloud, re_ice, re_snow, &
      qg, graupel, graupelncv, wetscav_on, evapprod, rainprod)
    integer, intent(in) :: scheme
    real, intent(in) :: delt
    type(wsm5_bounds), intent(in) :: bounds
    type(wsm5_constants), intent(in) :: constants
    real, dimension(1, 1, *), intent(inout) :: th, q, qc, qr, qi, qs
    real, dimension(1, 1, *), intent(in) :: den, pii, p, delz
    real, dimension(1, *), intent(inout) :: rain, rainncv, sr
    real, dimension(1, *), intent(inout), optional :: snow, snowncv, graupel, graupelncv
    real, dimension(1, 1, *), intent(inout), optional :: qg, refl_10cm, re_cloud, re_ice, re_snow
    real, dimension(1, 1, *), intent(inout), optional, target :: evapprod, rainprod
    logical, intent(in), optional :: diagflag, wetscav_on
    integer, intent(in), optional :: do_radar_ref, has_reqc, has_reqi, has_reqs
    character(32), allocatable :: rate_names(:)
    real, allocatable :: rates(:, :, :, :)
    logical :: do_refl, do_radii, do_scavenging
    integer :: id, status
#if (EM_CORE == 1)
    character(64) :: time

    ! WRF's clock is not built for threads.
    !$omp critical (wsm5_clock)
    call domain_clock_get(current_grid, current_timestr=time)
    !$omp end critical (wsm5_clock)
    id = current_grid%id
#else
    id = 1
#endif

    do_refl = .false.
    if (present(diagflag) .and. present(do_radar_ref)) do_refl = diagflag .and. do_radar_ref == 1
    do_radii = .false.
    if (present(has_reqc)) do_radii = all([has_reqc, has_reqi, has_reqs] /= 0)
    ! With scavenging off, WRF-Chem passes one spare array as both. Before 4.3 it gives no other sign.
    do_scavenging = present(evapprod) .and. present(rainprod)
    if (do_scavenging) do_scavenging = .not. c_associated(c_loc(evapprod(1, 1, 1)), c_loc(rainprod(1, 1, 1)))
    if (present(wetscav_on)) do_scavenging = do_scavenging .and. wetscav_on

#ifdef WSM5_RATES
    call prepare_rates(bounds, rate_names, rates)
#else
    allocate (rate_names(0), rates(0, 0, 0, 0))
#endif
    status = wsm5_step(started(id, scheme)%handle, delt, bounds, th=th, q=q, qc=qc, qi=qi, qr=qr, qs=qs, qg=qg, &
      pii=pii, den=den, p=p, delz=delz, rain=rain, rainncv=rainncv, sr=sr, snow=snow, snowncv=snowncv, &
      graupel=graupel, graupelncv=graupelncv, re_cloud=re_cloud, re_ice=re_ice, re_snow=re_snow, do_radii=do_radii, &
      refl_10cm=refl_10cm, do_refl=do_refl, evapprod=evapprod, rainprod=rainprod, do_scavenging=do_scavenging, &
#if (EM_CORE == 1)
      nest=id, time=time, lat=current_grid%xlat, lon=current_grid%xlong, &
#endif
      rate_names=rate_names, rates=rates, constants=constants)
#ifdef WSM5_RATES
    call accumulate_rates(bounds, delt, rate_names, rates)
#endif
    if (status == WSM5_OK) return
    if (wsm5_stops_on_error(started(id, scheme)%handle)) call fail(status)
  end subroutine advance

  ! The beginning of a message about a domain.
  function about(id) result(text)
    integer, intent(in) :: id
    character(:), allocatable :: text
    character(11) :: number

    write (number, '(i0)') id
    text = 'wsm5: domain '//trim(number)//': '
  end function about

  subroutine log_line(line)
    character(*), intent(in) :: line

    call wrf_message(line)
  end subroutine log_line

  ! The library's message names the domain, the time and the place.
  subroutine fail(status)
    integer, intent(in) :: status
    character(*), parameter :: usual_cause = '. The usual cause is a model that has become unstable: try a shorter time_step'

    if (status == WSM5_ERROR_BAD_COLUMNS) call wrf_error_fatal('wsm5: '//wsm5_last_error()//usual_cause)
    call wrf_error_fatal('wsm5: '//wsm5_last_error())
  end subroutine fail

end module module_mp_wsm5_library

module module_mp_wsm5
  use module_mp_wsm5_library
  implicit none
  private
  public :: wsm5, wsm5init

contains

  subroutine wsm5init(den0, denr, dens, cl, cpv, allowed_to_read)
    real, intent(in) :: den0, denr, dens, cl, cpv
    logical, intent(in) :: allowed_to_read

    call start(WSM5_SCHEME_WSM5, dens, 0)
  end subroutine wsm5init

  ! WRF passes the arguments by keyword. Built with -D_ACCEL, it passes none for the diagnostics.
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
    real, dimension(ims:ime, kms:kme, jms:*), intent(inout), optional :: refl_10cm, re_cloud, re_ice, re_snow
    logical, intent(in), optional :: diagflag
    integer, intent(in), optional :: do_radar_ref, has_reqc, has_reqi, has_reqs

    call advance(WSM5_SCHEME_WSM5, delt, wsm5_bounds(ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte), &
      host_constants(cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr), &
      th, q, qc, qr, qi, qs, den, pii, p, delz, rain, rainncv, sr, snow, snowncv, &
      refl_10cm, diagflag, do_radar_ref, has_reqc, has_reqi, has_reqs, re_cloud, re_ice, re_snow)
  end subroutine wsm5

end module module_mp_wsm5
