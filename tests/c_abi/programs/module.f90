! Steps input.bin through the module wsm5 with every option and output, into output.bin.
! It is built with default reals of 4 bytes and of 8. The log goes to standard output.
module host_log
  implicit none
contains
  subroutine print_line(line)
    character(*), intent(in) :: line

    print '("host: ", a)', line
  end subroutine print_line
end module host_log

program every_output
  use, intrinsic :: iso_c_binding, only: c_float, c_loc, c_null_ptr, c_size_t
  use host_log
  use wsm5
  implicit none
  character(*), parameter :: rate_names(3) = ['praut  ', 'flux_qs', 'HEATING']
  character(*), parameter :: parameter_names(2) = ['XNCR       ', 'scale_prevp']
  real, allocatable :: parameters(:, :, :)
  real, allocatable, target :: v(:, :, :, :), s(:, :, :), diagnostics(:, :, :, :), rates(:, :, :, :)
  real(c_float), allocatable :: stored_v(:, :, :, :), stored_s(:, :, :)
  real(c_float) :: dt
  real :: dummy(1, 1, 1) = 7
  type(wsm5_handle) :: scheme
  type(wsm5_constants) :: c
  type(wsm5_bounds) :: bounds
  integer :: ni, nk, nj, file, i, j

  open (newunit=file, file='input.bin', access='stream', status='old')
  read (file) ni, nk, nj, dt
  allocate (stored_v(ni, nk, nj, 10), stored_s(ni, nj, 5), diagnostics(ni, nk, nj, 4), rates(ni, nk, nj, 3))
  read (file) stored_v, stored_s
  close (file)
  allocate (v, source=real(stored_v))
  allocate (s, source=real(stored_s))
  bounds = wsm5_bounds(1, ni, 1, nj, 1, nk, 1, ni, 1, nj, 1, nk)
  allocate (parameters(ni, nj, 2))
  parameters(:, :, 1) = spread([(2.**(24 + mod(i, 7)), i = 1, ni)], 2, nj)
  parameters(:, :, 2) = spread([(j/4., j = 1, nj)], 1, ni)

  c = wsm5_wrf_constants()
  open (newunit=file, file='constants.bin', access='stream', status='old')
  read (file) c%cpd, c%cpv, c%rv, c%ep2, c%cliq, c%cice, c%t0c, c%psat, c%xlv0, c%xls, c%xlf0, c%qmin, c%den0, &
    c%denr, c%dens, c%re_cloud_background, c%re_ice_background, c%re_snow_background, c%re_cloud_max, c%re_ice_max, &
    c%re_snow_max
  close (file)

  if (wsm5_create(scheme, wsm5_options(edition=9), print_line) /= WSM5_ERROR_ARGUMENT) error stop 'a bad edition passed'
  print '(a)', wsm5_last_error()
  if (wsm5_create_from_env(scheme, wsm5_options(conserve=.true., backend=WSM5_BACKEND_CPU, simd=WSM5_SIMD_SCALAR, &
    threads=2, rank=12, parameters='xncr=1e8, n0r=1e7, n0g=1e5'), print_line) /= WSM5_OK) error stop 'no handle'
  if (wsm5_pin(scheme, c_loc(v), size(v, kind=c_size_t) * storage_size(v) / 8) /= WSM5_OK) error stop 'no pinning'

  if (wsm5_step(scheme, real(dt), bounds, v(:, :, :, 1), v(:, :, :, 2), v(:, :, :, 3), v(:, :, :, 4), v(:, :, :, 5), &
    v(:, :, :, 6), v(:, :, :, 7), v(:, :, :, 8), v(:, :, :, 9), v(:, :, :, 10), s(:, :, 1), s(:, :, 3), s(:, :, 5), &
    snow=s(:, :, 2), snowncv=s(:, :, 4), re_cloud=diagnostics(:, :, :, 1), re_ice=diagnostics(:, :, :, 2), &
    re_snow=diagnostics(:, :, :, 3), refl_10cm=diagnostics(:, :, :, 4), rate_names=rate_names, rates=rates, &
    constants=c, parameter_names=parameter_names, parameters=parameters) /= WSM5_OK) error stop 'the step failed'
  open (newunit=file, file='output.bin', access='stream', status='replace')
  write (file) v, s, diagnostics, rates
  close (file)

  v(2, 3, 1, 8) = -1
  if (wsm5_step(scheme, 1.0, bounds, th=v(:, :, :, 1), q=v(:, :, :, 2), qc=v(:, :, :, 3), qi=v(:, :, :, 4), &
    qr=v(:, :, :, 5), qs=v(:, :, :, 6), pii=v(:, :, :, 7), den=v(:, :, :, 8), p=v(:, :, :, 9), delz=v(:, :, :, 10), &
    rain=s(:, :, 1), rainncv=s(:, :, 3), sr=s(:, :, 5), re_cloud=dummy, refl_10cm=dummy, do_radii=.false., &
    do_refl=.false.) /= WSM5_ERROR_BAD_COLUMNS) error stop 'a bad column passed'
  if (abs(dummy(1, 1, 1) - 7) > 0) error stop 'a dummy changed'
  if (wsm5_unpin(scheme, c_loc(v)) /= WSM5_OK) error stop 'no unpinning'

  ! The CPU cannot stand in for these.
  if (wsm5_step(scheme, 1.0, bounds, v(:, :, :, 1), v(:, :, :, 2), v(:, :, :, 3), v(:, :, :, 4), v(:, :, :, 5), &
    v(:, :, :, 6), v(:, :, :, 7), v(:, :, :, 8), v(:, :, :, 9), v(:, :, :, 10), s(:, :, 1), s(:, :, 3), s(:, :, 5), &
    stream=c_null_ptr) == WSM5_OK) error stop 'a step on the device passed'
  if (wsm5_synchronize(scheme, c_null_ptr) == WSM5_OK) error stop 'a wait passed'
  if (wsm5_parameters(scheme) /= 'xncr=1e8,n0r=2e7') error stop 'other parameters'
  print '("version ", a, ", stops: ", l1)', wsm5_version(), wsm5_stops_on_error(scheme)
  call wsm5_destroy(scheme)
  call wsm5_destroy(scheme)
end program every_output
