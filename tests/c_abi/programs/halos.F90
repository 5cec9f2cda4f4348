! Steps input.bin through the original symbols, inside halos of NaN and at negative indices, into output.bin.
! It is built with floating-point traps on. -DWSM6 chooses that scheme.
program halos
  use, intrinsic :: iso_fortran_env, only: int32
  implicit none
#include "places.inc"
  integer, parameter :: ips = -7, kps = -1, jps = -20, ims = ips - 3, kms = kps - 1, jms = jps - 2
  integer(int32), parameter :: signalling_nan = int(z'7fa00001', int32)
  real, allocatable :: v(:, :, :, :), s(:, :, :)
  integer :: ni, nk, nj, ipe, kpe, jpe, ime, kme, jme, levels, file
  real :: delt
  external :: wsm5_gpu_init, get_wsm5_gpu_levels, wsm5_host, wsm6_host

  open (newunit=file, file='input.bin', access='stream', status='old')
  read (file) ni, nk, nj, delt
  ipe = ips + ni - 1
  kpe = kps + nk - 1
  jpe = jps + nj - 1
  ime = ipe + 4
  kme = kpe + 1
  jme = jpe + 3
  allocate (v(ims:ime, kms:kme, jms:jme, delz), s(ims:ime, jms:jme, sr))
  v = reshape(transfer(spread(signalling_nan, 1, size(v)), v), shape(v))
  s = reshape(transfer(spread(signalling_nan, 1, size(s)), s), shape(s))
  read (file) v(ips:ipe, kps:kpe, jps:jpe, :), s(ips:ipe, jps:jpe, :rainncv - 1)
  close (file)

  call wsm5_gpu_init(3, 4, 3)
  call get_wsm5_gpu_levels(levels)
  if (levels < 1024) error stop 'too few levels'
#ifdef WSM6
  call wsm6_host(v(:, :, :, th), v(:, :, :, pii), v(:, :, :, q), v(:, :, :, qc), v(:, :, :, qi), v(:, :, :, qr), &
    v(:, :, :, qs), v(:, :, :, qg), v(:, :, :, den), v(:, :, :, p), v(:, :, :, delz), delt, &
    s(:, :, rain), s(:, :, rainncv), s(:, :, sr), s(:, :, snow), s(:, :, snowncv), s(:, :, graupel), s(:, :, graupelncv), &
#else
  call wsm5_host(v(:, :, :, th), v(:, :, :, pii), v(:, :, :, q), v(:, :, :, qc), v(:, :, :, qi), v(:, :, :, qr), &
    v(:, :, :, qs), v(:, :, :, den), v(:, :, :, p), v(:, :, :, delz), delt, &
    s(:, :, rain), s(:, :, rainncv), s(:, :, sr), s(:, :, snow), s(:, :, snowncv), &
#endif
    0, 0, 0, 0, 0, 0, ims, ime, jms, jme, kms, kme, ips, ipe, jps, jpe, kps, kpe)

  open (newunit=file, file='output.bin', access='stream', status='replace')
  write (file) v(ips:ipe, kps:kpe, jps:jpe, :), s(ips:ipe, jps:jpe, :)
  close (file)

  v(ips:ipe, kps:kpe, jps:jpe, :) = 0
  s(ips:ipe, jps:jpe, :) = 0
  if (count(transfer(v, [0_int32]) == signalling_nan) /= size(v) - delz * ni * nk * nj) error stop 'a volume halo changed'
  if (count(transfer(s, [0_int32]) == signalling_nan) /= size(s) - sr * ni * nj) error stop 'a surface halo changed'
end program halos
