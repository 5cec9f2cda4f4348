! Steps input.bin through the three original symbols, inside halos of NaN and at negative indices, into output.bin.
! It is built with floating-point traps on.
program halos
  use, intrinsic :: iso_fortran_env, only: int32
  implicit none
  integer, parameter :: th = 1, q = 2, qc = 3, qi = 4, qr = 5, qs = 6, pii = 7, den = 8, p = 9, delz = 10
  integer, parameter :: rain = 1, snow = 2, rainncv = 3, snowncv = 4, sr = 5
  integer, parameter :: ips = -7, kps = -1, jps = -20, ims = ips - 3, kms = kps - 1, jms = jps - 2
  integer(int32), parameter :: signalling_nan = int(z'7fa00001', int32)
  real, allocatable :: v(:, :, :, :), s(:, :, :)
  integer :: ni, nk, nj, ipe, kpe, jpe, ime, kme, jme, levels, file
  real :: delt
  external :: wsm5_gpu_init, get_wsm5_gpu_levels, wsm5_host

  open (newunit=file, file='input.bin', access='stream', status='old')
  read (file) ni, nk, nj, delt
  ipe = ips + ni - 1
  kpe = kps + nk - 1
  jpe = jps + nj - 1
  ime = ipe + 4
  kme = kpe + 1
  jme = jpe + 3
  allocate (v(ims:ime, kms:kme, jms:jme, 10), s(ims:ime, jms:jme, 5))
  v = reshape(transfer(spread(signalling_nan, 1, size(v)), v), shape(v))
  s = reshape(transfer(spread(signalling_nan, 1, size(s)), s), shape(s))
  read (file) v(ips:ipe, kps:kpe, jps:jpe, :), s(ips:ipe, jps:jpe, :snow)
  close (file)

  call wsm5_gpu_init(3, 4, 3)
  call get_wsm5_gpu_levels(levels)
  if (levels < 1024) error stop 'too few levels'
  call wsm5_host(v(:, :, :, th), v(:, :, :, pii), v(:, :, :, q), v(:, :, :, qc), v(:, :, :, qi), v(:, :, :, qr), &
    v(:, :, :, qs), v(:, :, :, den), v(:, :, :, p), v(:, :, :, delz), delt, &
    s(:, :, rain), s(:, :, rainncv), s(:, :, sr), s(:, :, snow), s(:, :, snowncv), &
    0, 0, 0, 0, 0, 0, ims, ime, jms, jme, kms, kme, ips, ipe, jps, jpe, kps, kpe)

  open (newunit=file, file='output.bin', access='stream', status='replace')
  write (file) v(ips:ipe, kps:kpe, jps:jpe, :), s(ips:ipe, jps:jpe, :)
  close (file)

  v(ips:ipe, kps:kpe, jps:jpe, :) = 0
  s(ips:ipe, jps:jpe, :) = 0
  if (count(transfer(v, [0_int32]) == signalling_nan) /= size(v) - 10 * ni * nk * nj) error stop 'a volume halo changed'
  if (count(transfer(s, [0_int32]) == signalling_nan) /= size(s) - 5 * ni * nj) error stop 'a surface halo changed'
end program halos
