! Ten minutes of rain from one moist column.
!
!     gfortran $(pkg-config --variable=fortran_source wsm5) column.f90 $(pkg-config --libs wsm5)
program column
  use wsm5
  implicit none
  integer, parameter :: levels = 20
  type(wsm5_bounds), parameter :: bounds = wsm5_bounds(1, 1, 1, 1, 1, levels, 1, 1, 1, 1, 1, levels)
  real, dimension(1, levels, 1) :: th = 300, q = 0.014, qc = 0, qi = 0, qr = 0, qs = 0, delz = 300, pii, den, p, dbz
  real, dimension(1, 1) :: rain = 0, rainncv, sr
  type(wsm5_handle) :: scheme
  integer :: k, step

  pii(1, :, 1) = [(0.995 - 0.01 * k, k = 0, levels - 1)]
  p = 1e5 * pii**3.5
  den = p / (287 * th * pii)

  call check(wsm5_create(scheme))
  do step = 1, 30
    call check(wsm5_step(scheme, 20.0, bounds, th, q, qc, qi, qr, qs, pii, den, p, delz, rain, rainncv, sr, &
      refl_10cm=dbz))
  end do
  call wsm5_destroy(scheme)
  print '(f0.2, " mm of rain")', rain
  print '(f0.1, " dBZ at the ground")', dbz(1, 1, 1)

contains

  subroutine check(status)
    integer, intent(in) :: status

    if (status == WSM5_OK) return
    print '(a)', wsm5_last_error()
    stop 1
  end subroutine check

end program column
