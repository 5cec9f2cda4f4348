! WSM5 and WSM6 cloud microphysics: the Fortran 2003 interface to libwsm5. The manual is docs/library.md.
! Compile this file with your model. The procedures are recursive so that any compiler makes them safe for threads.
module wsm5
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: wsm5_create, wsm5_create_from_env, wsm5_destroy, wsm5_step, wsm5_synchronize, wsm5_pin, wsm5_unpin
  public :: wsm5_last_error, wsm5_stops_on_error, wsm5_version, wsm5_wrf_constants, wsm5_logger
  public :: wsm5_parameters, wsm5_rank_in_node

  integer(c_int), parameter, public :: WSM5_OK = 0, WSM5_ERROR_ARGUMENT = 1, WSM5_ERROR_BAD_COLUMNS = 2, &
    WSM5_ERROR_GPU = 3, WSM5_ERROR_INTERNAL = 4, WSM5_ERROR_MEMORY = 5
  integer(c_int), parameter, public :: WSM5_SCHEME_WSM5 = 0, WSM5_SCHEME_WSM6 = 1
  integer(c_int), parameter, public :: WSM5_EDITION_WRF4 = 0, WSM5_EDITION_WRF30 = 1
  integer(c_int), parameter, public :: WSM5_BACKEND_AUTO = 0, WSM5_BACKEND_CPU = 1, WSM5_BACKEND_GPU = 2
  integer(c_int), parameter, public :: WSM5_SIMD_BEST = 0, WSM5_SIMD_SCALAR = 1, WSM5_SIMD_AVX2 = 2, &
    WSM5_SIMD_AVX512 = 3, WSM5_SIMD_NEON = 4

  ! How a handle computes. The fields are those of wsm5.h.
  type, public :: wsm5_options
    integer :: edition = WSM5_EDITION_WRF4
    logical :: conserve = .false.
    integer :: backend = WSM5_BACKEND_AUTO
    integer :: simd = WSM5_SIMD_BEST
    integer :: threads = 1
    integer :: device = 0
    integer :: rank = 0
    integer :: scheme = WSM5_SCHEME_WSM5
    character(4096) :: parameters = ''
  end type wsm5_options

  ! Volumes are declared (ims:ime, kms:kme, jms:jme) and surface fields (ims:ime, jms:jme).
  ! A step computes its:ite, kts:kte, jts:jte, with kts at the ground.
  type, bind(c), public :: wsm5_bounds
    integer(c_int) :: ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte
  end type wsm5_bounds

  ! The physical constants of the host, as wsm5.h describes them. Start from wsm5_wrf_constants().
  type, bind(c), public :: wsm5_constants
    integer(c_size_t) :: size = 0
    real(c_double) :: cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr, dens
    real(c_double) :: re_cloud_background, re_ice_background, re_snow_background
    real(c_double) :: re_cloud_max = 0, re_ice_max = 0, re_snow_max = 0
  end type wsm5_constants

  abstract interface
    ! Receives a line for the log, in the thread that called the library.
    subroutine wsm5_logger(line)
      character(*), intent(in) :: line
    end subroutine wsm5_logger
  end interface

  type :: log_target
    procedure(wsm5_logger), pointer, nopass :: logger => null()
  end type log_target

  ! The scheme with its options, threads and GPU buffers. Many threads may use one at once.
  type, public :: wsm5_handle
    private
    type(c_ptr) :: raw = c_null_ptr
    type(log_target), pointer :: log => null()
  end type wsm5_handle

  ! Advances a tile by dt seconds and returns a status. dt and the arrays have one kind, single or double.
  ! The arguments from snow on are optional; pass them by keyword. WSM6 needs qg, and t may stand for th and pii.
  ! Where do_radii, do_refl or do_scavenging is false, those arrays are left alone and may be dummies.
  ! rates(:, :, :, n) receives the rate named rate_names(n). lat, lon, nest and time go into errors and captures.
  ! parameters(:, :, n) gives the parameter named parameter_names(n) in each column, in place of the handle's.
  ! With a CUDA stream, the arrays are in device memory and the step is only enqueued.
  interface wsm5_step
    module procedure step_f32, step_f64
  end interface wsm5_step

  type, bind(c) :: c_options
    integer(c_size_t) :: size
    integer(c_int) :: edition, conserve, backend, simd, threads, device, rank
    type(c_funptr) :: logger
    type(c_ptr) :: logger_context
    integer(c_int) :: scheme
    type(c_ptr) :: parameters
  end type c_options

  type, bind(c) :: c_named_array
    type(c_ptr) :: name, values
  end type c_named_array

  type, bind(c) :: c_tile
    integer(c_size_t) :: size
    type(wsm5_bounds) :: bounds
    type(c_ptr) :: state(6), air(4), surface(5), radii(3), refl_10cm, rates
    integer(c_size_t) :: rate_count
    type(c_ptr) :: constants, graupel(3), scavenging(2), t, places(2)
    integer(c_int) :: nest
    type(c_ptr) :: time, parameters
    integer(c_size_t) :: parameter_count
  end type c_tile

  ! The size of its transfer() to this is the size of a value in bytes.
  character(kind=c_char), parameter :: bytes(1) = c_null_char

  abstract interface
    integer(c_int) function c_creator(handle, options) bind(c)
      import
      type(c_ptr), intent(out) :: handle
      type(c_options), intent(in) :: options
    end function c_creator

    integer(c_int) function c_stepper(handle, tile, dt) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_tile), intent(in) :: tile
      real(c_double), value :: dt
    end function c_stepper

    integer(c_int) function c_enqueuer(handle, tile, dt, stream) bind(c)
      import
      type(c_ptr), value :: handle, stream
      type(c_tile), intent(in) :: tile
      real(c_double), value :: dt
    end function c_enqueuer
  end interface

  procedure(c_creator), bind(c, name="wsm5_create") :: c_create
  procedure(c_creator), bind(c, name="wsm5_create_from_env") :: c_create_from_env
  procedure(c_stepper), bind(c, name="wsm5_step_f32") :: c_step_f32
  procedure(c_stepper), bind(c, name="wsm5_step_f64") :: c_step_f64
  procedure(c_enqueuer), bind(c, name="wsm5_step_device_f32") :: c_step_device_f32
  procedure(c_enqueuer), bind(c, name="wsm5_step_device_f64") :: c_step_device_f64

  interface
    subroutine c_destroy(handle) bind(c, name="wsm5_destroy")
      import
      type(c_ptr), value :: handle
    end subroutine c_destroy

    integer(c_int) function c_synchronize(handle, stream) bind(c, name="wsm5_synchronize")
      import
      type(c_ptr), value :: handle, stream
    end function c_synchronize

    integer(c_int) function c_pin(handle, array, length) bind(c, name="wsm5_pin")
      import
      type(c_ptr), value :: handle, array
      integer(c_size_t), value :: length
    end function c_pin

    integer(c_int) function c_unpin(handle, array) bind(c, name="wsm5_unpin")
      import
      type(c_ptr), value :: handle, array
    end function c_unpin

    integer(c_int) function c_stops_on_error(handle) bind(c, name="wsm5_stops_on_error")
      import
      type(c_ptr), value :: handle
    end function c_stops_on_error

    integer(c_int) function c_constants_init(constants, size) bind(c, name="wsm5_constants_init")
      import
      type(wsm5_constants), intent(inout) :: constants
      integer(c_size_t), value :: size
    end function c_constants_init

    pure type(c_ptr) function c_last_error() bind(c, name="wsm5_last_error")
      import
    end function c_last_error

    pure type(c_ptr) function c_version() bind(c, name="wsm5_version")
      import
    end function c_version

    pure type(c_ptr) function c_parameters(handle) bind(c, name="wsm5_parameters")
      import
      type(c_ptr), intent(in), value :: handle
    end function c_parameters

    pure integer(c_size_t) function c_strlen(string) bind(c, name="strlen")
      import
      type(c_ptr), intent(in), value :: string
    end function c_strlen
  end interface

contains

  ! Makes a handle that ignores the environment and logs only warnings, to standard error if there is no logger.
  ! The logger must be a module procedure or an external one.
  recursive integer function wsm5_create(handle, options, logger) result(status)
    type(wsm5_handle), intent(out) :: handle
    type(wsm5_options), intent(in), optional :: options
    procedure(wsm5_logger), optional :: logger

    status = create(.false., handle, options, logger)
  end function wsm5_create

  ! As wsm5_create, but obeys every WSM5_ environment variable. Those that are set override the options.
  recursive integer function wsm5_create_from_env(handle, options, logger) result(status)
    type(wsm5_handle), intent(out) :: handle
    type(wsm5_options), intent(in), optional :: options
    procedure(wsm5_logger), optional :: logger

    status = create(.true., handle, options, logger)
  end function wsm5_create_from_env

  ! Frees a handle, if it has been made.
  recursive subroutine wsm5_destroy(handle)
    type(wsm5_handle), intent(inout) :: handle

    call c_destroy(handle%raw)
    handle%raw = c_null_ptr
    if (associated(handle%log)) deallocate (handle%log)
  end subroutine wsm5_destroy

  ! Waits for a CUDA stream, and reports the bad columns that steps in device memory have met.
  recursive integer function wsm5_synchronize(handle, stream) result(status)
    type(wsm5_handle), intent(in) :: handle
    type(c_ptr), intent(in) :: stream

    status = c_synchronize(handle%raw, stream)
  end function wsm5_synchronize

  ! Lends a long-lived host array, given by c_loc, for pinning. It must stay allocated until wsm5_unpin.
  recursive integer function wsm5_pin(handle, array, bytes) result(status)
    type(wsm5_handle), intent(in) :: handle
    type(c_ptr), intent(in) :: array
    integer(c_size_t), intent(in) :: bytes

    status = c_pin(handle%raw, array, bytes)
  end function wsm5_pin

  ! Takes back an array that was lent to wsm5_pin.
  recursive integer function wsm5_unpin(handle, array) result(status)
    type(wsm5_handle), intent(in) :: handle
    type(c_ptr), intent(in) :: array

    status = c_unpin(handle%raw, array)
  end function wsm5_unpin

  ! Whether the host should stop after a failed call. Under WSM5_ON_ERROR=warn the handle logs errors instead.
  recursive logical function wsm5_stops_on_error(handle)
    type(wsm5_handle), intent(in) :: handle

    wsm5_stops_on_error = c_stops_on_error(handle%raw) /= 0
  end function wsm5_stops_on_error

  ! Why the latest failed call of this thread failed.
  recursive function wsm5_last_error() result(message)
    character(c_strlen(c_last_error())) :: message

    message = text(c_last_error())
  end function wsm5_last_error

  ! The version of the library.
  recursive function wsm5_version() result(version)
    character(c_strlen(c_version())) :: version

    version = text(c_version())
  end function wsm5_version

  ! Those of a handle's parameters that differ from the defaults, as in "xncr=1e8,n0r=2e7".
  recursive function wsm5_parameters(handle) result(parameters)
    type(wsm5_handle), intent(in) :: handle
    character(c_strlen(c_parameters(handle%raw))) :: parameters

    parameters = text(c_parameters(handle%raw))
  end function wsm5_parameters

  ! The rank within the node, for the option device, as the MPI launcher gives it; failing that, the rank itself.
  ! Unlike MPI's own way to find it, this is not collective.
  recursive integer function wsm5_rank_in_node(rank) result(rank_in_node)
    integer, intent(in) :: rank
    ! Slurm's comes last, since it is 0 in all ranks that another launcher starts from a batch script.
    character(*), parameter :: variables(6) = [character(26) :: 'OMPI_COMM_WORLD_LOCAL_RANK', 'MPI_LOCALRANKID', &
      'MV2_COMM_WORLD_LOCAL_RANK', 'PALS_LOCAL_RANKID', 'FLUX_TASK_LOCAL_ID', 'SLURM_LOCALID']
    character(16) :: value
    integer :: n, status

    do n = 1, size(variables)
      call get_environment_variable(trim(variables(n)), value, status=status)
      if (status == 0) read (value, *, iostat=status) rank_in_node
      if (status == 0) return
    end do
    rank_in_node = rank
  end function wsm5_rank_in_node

  ! The constants of WRF.
  recursive function wsm5_wrf_constants() result(constants)
    type(wsm5_constants) :: constants

    if (c_constants_init(constants, size(transfer(constants, bytes), kind=c_size_t)) /= WSM5_OK) constants%size = 0
  end function wsm5_wrf_constants

  recursive integer function create(from_env, handle, options, logger) result(status)
    logical, intent(in) :: from_env
    type(wsm5_handle), intent(inout) :: handle
    type(wsm5_options), intent(in), optional :: options
    procedure(wsm5_logger), optional :: logger
    type(wsm5_options) :: chosen
    type(c_options) :: given
    character(kind=c_char), target :: parameters(len(chosen%parameters) + 1)

    if (present(options)) chosen = options
    call to_c_string(chosen%parameters, parameters)
    given = c_options(0, chosen%edition, merge(1, 0, chosen%conserve), chosen%backend, chosen%simd, chosen%threads, &
      chosen%device, chosen%rank, c_null_funptr, c_null_ptr, chosen%scheme, c_loc(parameters))
    given%size = size(transfer(given, bytes))
    if (present(logger)) then
      allocate (handle%log)
      handle%log%logger => logger
      given%logger = c_funloc(forward_line)
      given%logger_context = c_loc(handle%log)
    end if
    if (from_env) then
      status = c_create_from_env(handle%raw, given)
    else
      status = c_create(handle%raw, given)
    end if
    if (status /= WSM5_OK) call wsm5_destroy(handle)
  end function create

  recursive subroutine forward_line(context, line) bind(c, name="wsm5_fortran_forward_line")
    type(c_ptr), value :: context, line
    type(log_target), pointer :: log

    call c_f_pointer(context, log)
    call log%logger(text(line))
  end subroutine forward_line

  recursive function text(string)
    type(c_ptr), intent(in) :: string
    character(c_strlen(string)) :: text
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(string, letters, [len(text)])
    text = transfer(letters, text)
  end function text

  ! Without its trailing blanks, and cut off if need be.
  recursive subroutine to_c_string(string, letters)
    character(*), intent(in) :: string
    character(kind=c_char), intent(out) :: letters(:)
    integer :: n

    letters = c_null_char
    do n = 1, min(len_trim(string), size(letters) - 1)
      letters(n) = string(n:n)
    end do
  end subroutine to_c_string

  recursive function step_f32(handle, dt, bounds, th, q, qc, qi, qr, qs, pii, den, p, delz, rain, rainncv, sr, &
      snow, snowncv, re_cloud, re_ice, re_snow, refl_10cm, do_radii, do_refl, rate_names, rates, constants, &
      stream, qg, graupel, graupelncv, rainprod, evapprod, do_scavenging, t, lat, lon, nest, time, &
      parameter_names, parameters) result(status)
    type(wsm5_handle), intent(in) :: handle
    real(c_float), intent(in) :: dt
    type(wsm5_bounds), intent(in) :: bounds
    real(c_float), dimension(1, 1, *), intent(inout), target :: q, qc, qi, qr, qs
    real(c_float), dimension(1, 1, *), intent(inout), target, optional :: th, t, qg, rainprod, evapprod
    real(c_float), dimension(1, 1, *), intent(in), target :: den, p, delz
    real(c_float), dimension(1, 1, *), intent(in), target, optional :: pii
    real(c_float), dimension(1, *), intent(inout), target :: rain, rainncv, sr
    real(c_float), dimension(1, *), intent(inout), target, optional :: snow, snowncv, graupel, graupelncv
    real(c_float), dimension(1, *), intent(in), target, optional :: lat, lon
    real(c_float), dimension(1, 1, *), intent(inout), target, optional :: re_cloud, re_ice, re_snow, refl_10cm
    logical, intent(in), optional :: do_radii, do_refl, do_scavenging
    character(*), intent(in), optional :: rate_names(:), time, parameter_names(:)
    integer, intent(in), optional :: nest
    real(c_float), intent(in), target, optional :: parameters(bounds%ims:bounds%ime, bounds%jms:bounds%jme, *)
    real(c_float), intent(inout), target, optional :: &
      rates(bounds%ims:bounds%ime, bounds%kms:bounds%kme, bounds%jms:bounds%jme, *)
    type(wsm5_constants), intent(in), target, optional :: constants
    type(c_ptr), intent(in), optional :: stream
    integer :: status, n
    type(c_ptr), allocatable :: rate_arrays(:), parameter_arrays(:)

    allocate (rate_arrays(count_of(rate_names)), parameter_arrays(count_of(parameter_names)))
    rate_arrays = c_null_ptr
    parameter_arrays = c_null_ptr
    if (present(rates)) rate_arrays = [(at_f32(rates(bounds%ims, bounds%kms, bounds%jms, n)), n = 1, size(rate_arrays))]
    if (present(parameters)) &
      parameter_arrays = [(at_f32(parameters(bounds%ims, bounds%jms, n)), n = 1, size(parameter_arrays))]
    status = step(handle, real(dt, c_double), c_float, c_tile(0, bounds, &
      [at_f32(th), at_f32(q), at_f32(qc), at_f32(qi), at_f32(qr), at_f32(qs)], &
      [at_f32(pii), at_f32(den), at_f32(p), at_f32(delz)], &
      [at_f32(rain), at_f32(rainncv), at_f32(sr), at_f32(snow), at_f32(snowncv)], &
      [at_f32(re_cloud), at_f32(re_ice), at_f32(re_snow)], at_f32(refl_10cm), c_null_ptr, 0, c_null_ptr, &
      [at_f32(qg), at_f32(graupel), at_f32(graupelncv)], [at_f32(rainprod), at_f32(evapprod)], at_f32(t), &
      [at_f32(lat), at_f32(lon)], 0, c_null_ptr, c_null_ptr, 0), &
      do_radii, do_refl, do_scavenging, rate_names, rate_arrays, parameter_names, parameter_arrays, constants, &
      stream, nest, time)
  end function step_f32

  recursive type(c_ptr) function at_f32(array)
    real(c_float), target, optional :: array(*)

    at_f32 = c_null_ptr
    if (present(array)) at_f32 = c_loc(array(1))
  end function at_f32

  recursive function step_f64(handle, dt, bounds, th, q, qc, qi, qr, qs, pii, den, p, delz, rain, rainncv, sr, &
      snow, snowncv, re_cloud, re_ice, re_snow, refl_10cm, do_radii, do_refl, rate_names, rates, constants, &
      stream, qg, graupel, graupelncv, rainprod, evapprod, do_scavenging, t, lat, lon, nest, time, &
      parameter_names, parameters) result(status)
    type(wsm5_handle), intent(in) :: handle
    real(c_double), intent(in) :: dt
    type(wsm5_bounds), intent(in) :: bounds
    real(c_double), dimension(1, 1, *), intent(inout), target :: q, qc, qi, qr, qs
    real(c_double), dimension(1, 1, *), intent(inout), target, optional :: th, t, qg, rainprod, evapprod
    real(c_double), dimension(1, 1, *), intent(in), target :: den, p, delz
    real(c_double), dimension(1, 1, *), intent(in), target, optional :: pii
    real(c_double), dimension(1, *), intent(inout), target :: rain, rainncv, sr
    real(c_double), dimension(1, *), intent(inout), target, optional :: snow, snowncv, graupel, graupelncv
    real(c_double), dimension(1, *), intent(in), target, optional :: lat, lon
    real(c_double), dimension(1, 1, *), intent(inout), target, optional :: re_cloud, re_ice, re_snow, refl_10cm
    logical, intent(in), optional :: do_radii, do_refl, do_scavenging
    character(*), intent(in), optional :: rate_names(:), time, parameter_names(:)
    integer, intent(in), optional :: nest
    real(c_double), intent(in), target, optional :: parameters(bounds%ims:bounds%ime, bounds%jms:bounds%jme, *)
    real(c_double), intent(inout), target, optional :: &
      rates(bounds%ims:bounds%ime, bounds%kms:bounds%kme, bounds%jms:bounds%jme, *)
    type(wsm5_constants), intent(in), target, optional :: constants
    type(c_ptr), intent(in), optional :: stream
    integer :: status, n
    type(c_ptr), allocatable :: rate_arrays(:), parameter_arrays(:)

    allocate (rate_arrays(count_of(rate_names)), parameter_arrays(count_of(parameter_names)))
    rate_arrays = c_null_ptr
    parameter_arrays = c_null_ptr
    if (present(rates)) rate_arrays = [(at_f64(rates(bounds%ims, bounds%kms, bounds%jms, n)), n = 1, size(rate_arrays))]
    if (present(parameters)) &
      parameter_arrays = [(at_f64(parameters(bounds%ims, bounds%jms, n)), n = 1, size(parameter_arrays))]
    status = step(handle, real(dt, c_double), c_double, c_tile(0, bounds, &
      [at_f64(th), at_f64(q), at_f64(qc), at_f64(qi), at_f64(qr), at_f64(qs)], &
      [at_f64(pii), at_f64(den), at_f64(p), at_f64(delz)], &
      [at_f64(rain), at_f64(rainncv), at_f64(sr), at_f64(snow), at_f64(snowncv)], &
      [at_f64(re_cloud), at_f64(re_ice), at_f64(re_snow)], at_f64(refl_10cm), c_null_ptr, 0, c_null_ptr, &
      [at_f64(qg), at_f64(graupel), at_f64(graupelncv)], [at_f64(rainprod), at_f64(evapprod)], at_f64(t), &
      [at_f64(lat), at_f64(lon)], 0, c_null_ptr, c_null_ptr, 0), &
      do_radii, do_refl, do_scavenging, rate_names, rate_arrays, parameter_names, parameter_arrays, constants, &
      stream, nest, time)
  end function step_f64

  recursive type(c_ptr) function at_f64(array)
    real(c_double), target, optional :: array(*)

    at_f64 = c_null_ptr
    if (present(array)) at_f64 = c_loc(array(1))
  end function at_f64

  pure integer function count_of(names)
    character(*), intent(in), optional :: names(:)

    count_of = 0
    if (present(names)) count_of = size(names)
  end function count_of

  pure logical function is_off(switch)
    logical, intent(in), optional :: switch

    is_off = .false.
    if (present(switch)) is_off = .not. switch
  end function is_off

  ! The part of wsm5_step that is the same in both precisions.
  recursive integer function step(handle, dt, precision, arrays, do_radii, do_refl, do_scavenging, rate_names, &
      rate_arrays, parameter_names, parameter_arrays, constants, stream, nest, time) result(status)
    type(wsm5_handle), intent(in) :: handle
    real(c_double), intent(in) :: dt
    integer, intent(in) :: precision
    type(c_tile), intent(in) :: arrays
    logical, intent(in), optional :: do_radii, do_refl, do_scavenging
    character(*), intent(in), optional :: rate_names(:), time, parameter_names(:)
    integer, intent(in), optional :: nest
    type(c_ptr), intent(in) :: rate_arrays(:), parameter_arrays(:)
    type(wsm5_constants), intent(in), target, optional :: constants
    type(c_ptr), intent(in), optional :: stream
    integer, parameter :: name_bytes = 64
    character(kind=c_char), target :: names(name_bytes, size(rate_arrays) + size(parameter_arrays)), stamp(name_bytes)
    type(c_named_array), target :: rates(size(rate_arrays)), parameters(size(parameter_arrays))
    type(c_tile) :: tile
    integer :: n

    tile = arrays
    tile%size = size(transfer(tile, bytes))
    if (present(constants)) tile%constants = c_loc(constants)
    if (is_off(do_radii)) tile%radii = c_null_ptr
    if (is_off(do_refl)) tile%refl_10cm = c_null_ptr
    if (is_off(do_scavenging)) tile%scavenging = c_null_ptr
    if (present(nest)) tile%nest = nest
    if (present(time)) then
      call to_c_string(time, stamp)
      tile%time = c_loc(stamp)
    end if
    do n = 1, size(rates)
      call to_c_string(rate_names(n), names(:, n))
      rates(n) = c_named_array(c_loc(names(1, n)), rate_arrays(n))
    end do
    tile%rate_count = size(rates)
    if (size(rates) > 0) tile%rates = c_loc(rates(1))
    do n = 1, size(parameters)
      call to_c_string(parameter_names(n), names(:, size(rates) + n))
      parameters(n) = c_named_array(c_loc(names(1, size(rates) + n)), parameter_arrays(n))
    end do
    tile%parameter_count = size(parameters)
    if (size(parameters) > 0) tile%parameters = c_loc(parameters(1))

    if (present(stream) .and. precision == c_float) then
      status = c_step_device_f32(handle%raw, tile, dt, stream)
    else if (present(stream)) then
      status = c_step_device_f64(handle%raw, tile, dt, stream)
    else if (precision == c_float) then
      status = c_step_f32(handle%raw, tile, dt)
    else
      status = c_step_f64(handle%raw, tile, dt)
    end if
  end function step

end module wsm5
