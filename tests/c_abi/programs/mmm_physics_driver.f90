! Calls mp_wsm6 and mp_wsm6_effectrad as MPAS's own wrapper does: with temperature, a row at a time, an OpenMP thread to a
! range of cells. Its fields are interleaved, so the slices are strided.
! `program HAIL_OPT OPTIONALS` steps input.bin, which holds t in place of th and pii, into output.bin.
program mmm_physics_driver
  use ccpp_kind_types, only: kind_phys
  use mp_wsm6
  use mp_wsm6_effectrad
  implicit none
  integer, parameter :: r = kind_phys
  integer, parameter :: q = 1, qc = 2, qi = 3, qr = 4, qs = 5, qg = 6, den = 7, p = 8, delz = 9
  integer, parameter :: rain = 1, snow = 2, graupel = 3, rainncv = 4, snowncv = 5, graupelncv = 6, sr = 7
  integer, parameter :: re_cloud = 1, re_ice = 2, re_snow = 3, refl_10cm = 4, rainprod = 5, evapprod = 6
  ! On (field, i, k, j), and (field, i, j).
  real(r), allocatable :: v(:, :, :, :), d(:, :, :, :), s(:, :, :), t(:, :, :)
  real(r) :: delt, cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr, dens, bg(3), most(3)
  character(256) :: errmsg
  character(1) :: hail_opt, optionals
  integer :: ni, nk, nj, n, j, file, errflg

  call get_command_argument(1, hail_opt)
  call get_command_argument(2, optionals)
  open (newunit=file, file='input.bin', access='stream', status='old')
  read (file) ni, nk, nj, delt, cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr, dens, bg, most
  allocate (v(delz, ni, nk, nj), d(evapprod, ni, nk, nj), s(sr, ni, nj), t(ni, nk, nj))
  read (file) (v(n, :, :, :), n = 1, delz), (s(n, :, :), n = 1, sr), t
  close (file)
  d = -777

  ! A second start replaces the first.
  do n = 0, 1
    call mp_wsm6_init(den0=den0, denr=denr, dens=dens, cl=cliq, cpv=cpv, hail_opt=merge(n, 1 - n, hail_opt == '1'), &
      errmsg=errmsg, errflg=errflg)
    call check(errmsg, errflg)
  end do
  call mp_wsm6_effectRad_init(errmsg, errflg)
  call check(errmsg, errflg)
  if (abs(pidn0s/(n0s*dens) - 6*pidnc/denr) > 1e-5 .or. alpha*n0smax < 1e10) error stop 'the exported values are wrong'

  !$omp parallel do collapse(2) num_threads(3)
  do j = 1, nj
    do n = 0, 2
      call step_cells(n*ni/3 + 1, (n + 1)*ni/3, j)
    end do
  end do

  call mp_wsm6_effectRad_finalize(errmsg, errflg)
  call check(errmsg, errflg)
  call mp_wsm6_finalize(errmsg, errflg)
  call check(errmsg, errflg)
  open (newunit=file, file='output.bin', access='stream', status='replace')
  write (file) (v(n, :, :, :), n = 1, delz), (s(n, :, :), n = 1, sr), (d(n, :, :, :), n = 1, evapprod), t
  close (file)

contains

  subroutine step_cells(its, ite, j)
    integer, intent(in) :: its, ite, j
    character(256) :: errmsg
    integer :: i, errflg

    if (optionals == 'T') then
      call run(its, ite, j, s(snow, its:, j), s(snowncv, its:, j), s(graupel, its:, j), s(graupelncv, its:, j), &
        d(rainprod, its:, :, j), d(evapprod, its:, :, j))
    else
      call run(its, ite, j)
    end if
    call mp_wsm6_effectRad_run(optionals == 'T', t(its:, :, j), v(qc, its:, :, j), v(qi, its:, :, j), v(qs, its:, :, j), &
      v(den, its:, :, j), qmin, t0c, bg(1), bg(2), bg(3), most(1), most(2), most(3), d(re_cloud, its:, :, j), &
      d(re_ice, its:, :, j), d(re_snow, its:, :, j), its, ite, 1, nk, errmsg, errflg)
    call check(errmsg, errflg)
    do i = its, ite
      call refl10cm_wsm6(v(q, i, :, j), v(qr, i, :, j), v(qs, i, :, j), v(qg, i, :, j), t(i, :, j), v(p, i, :, j), &
        d(refl_10cm, i, :, j), 1, nk)
    end do
  end subroutine step_cells

  ! The slices run on past ite, into the cells of other threads.
  subroutine run(its, ite, j, snow, snowncv, graupel, graupelncv, rainprod, evapprod)
    integer, intent(in) :: its, ite, j
    real(r), intent(inout), optional :: snow(:), snowncv(:), graupel(:), graupelncv(:), rainprod(:, :), evapprod(:, :)
    character(256) :: errmsg
    integer :: errflg

    call mp_wsm6_run(t=t(its:, :, j), q=v(q, its:, :, j), qc=v(qc, its:, :, j), qi=v(qi, its:, :, j), &
      qr=v(qr, its:, :, j), qs=v(qs, its:, :, j), qg=v(qg, its:, :, j), den=v(den, its:, :, j), p=v(p, its:, :, j), &
      delz=v(delz, its:, :, j), delt=delt, g=9.81_r, cpd=cpd, cpv=cpv, rd=287._r, rv=rv, t0c=t0c, ep1=rv/287 - 1, &
      ep2=ep2, qmin=qmin, xls=xls, xlv0=xlv0, xlf0=xlf0, den0=den0, denr=denr, cliq=cliq, cice=cice, psat=psat, &
      rain=s(rain, its:, j), rainncv=s(rainncv, its:, j), sr=s(sr, its:, j), snow=snow, snowncv=snowncv, &
      graupel=graupel, graupelncv=graupelncv, rainprod2d=rainprod, evapprod2d=evapprod, &
      its=its, ite=ite, kts=1, kte=nk, errmsg=errmsg, errflg=errflg)
    call check(errmsg, errflg)
  end subroutine run

  subroutine check(errmsg, errflg)
    character(*), intent(in) :: errmsg
    integer, intent(in) :: errflg

    if (errflg /= 0 .or. errmsg /= '') error stop 'a call that returns must clear errflg and errmsg'
  end subroutine check

end program mmm_physics_driver
