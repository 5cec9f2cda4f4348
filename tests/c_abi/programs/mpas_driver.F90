! Calls WSM6 as MPAS's microphysics driver does: on (cell, level, 1) with a spare level, an OpenMP thread to a range of
! cells, and never reading errflg. It has the two lines that wsm5-mpas changes. Rank N steps N.in into N.out.
program mpas_driver
  use mpi
  use mpas_kind_types, only: RKIND
  use mpas_log, only: mpas_log_info
  use module_mp_wsm6,only: wsm6
  use mp_wsm6,only: mp_wsm6_init,refl10cm_wsm6
  implicit none
  real(RKIND), dimension(:, :, :), allocatable :: th_p, qv_p, qc_p, qi_p, qr_p, qs_p, qg_p, pi_p, rho_p, pres_p, dz_p
  ! The radii, and the totals and amounts at the ground.
  real(RKIND), allocatable :: re(:, :, :, :), s(:, :, :)
  real(RKIND), allocatable :: refl10cm(:, :), dbz_by_cell(:, :)
  real(RKIND) :: delt, cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr, dens, bg(3), most(3)
  integer, parameter :: kts = 1
  integer :: cells, kte, rows, thread, file, errflg
  character(256) :: errmsg
  character(1) :: rank, has_req

  call get_command_argument(1, has_req)
  call mpi_init(errflg)
  allocate (mpas_log_info)
  call mpi_comm_rank(MPI_COMM_WORLD, mpas_log_info%taskID, errflg)
  write (rank, '(i1)') mpas_log_info%taskID

  open (newunit=file, file=rank//'.in', access='stream', status='old')
  read (file) cells, kte, rows, delt, cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr, dens, bg, most
  allocate (re(cells, kte + 1, 1, 3), s(cells, 1, 7), refl10cm(kte, cells + 1), dbz_by_cell(cells, kte), source=-777._RKIND)
  allocate (th_p, qv_p, qc_p, qi_p, qr_p, qs_p, qg_p, pi_p, rho_p, pres_p, dz_p, source=re(:, :, :, 1))
  read (file) th_p(:, :kte, 1), qv_p(:, :kte, 1), qc_p(:, :kte, 1), qi_p(:, :kte, 1), qr_p(:, :kte, 1), qs_p(:, :kte, 1), &
    qg_p(:, :kte, 1), pi_p(:, :kte, 1), rho_p(:, :kte, 1), pres_p(:, :kte, 1), dz_p(:, :kte, 1), s
  close (file)

  call mp_wsm6_init(den0=den0, denr=denr, dens=dens, cl=cliq, cpv=cpv, hail_opt=0, errmsg=errmsg, errflg=errflg)
  !$omp parallel do num_threads(3)
  do thread = 0, 2
    call microphysics(thread*cells/3 + 1, (thread + 1)*cells/3, merge(0, 1, has_req == '0'))
  end do

  open (newunit=file, file=rank//'.out', access='stream', status='replace')
  write (file) th_p(:, :kte, 1), qv_p(:, :kte, 1), qc_p(:, :kte, 1), qi_p(:, :kte, 1), qr_p(:, :kte, 1), qs_p(:, :kte, 1), &
    qg_p(:, :kte, 1), pi_p(:, :kte, 1), rho_p(:, :kte, 1), pres_p(:, :kte, 1), dz_p(:, :kte, 1), s, re(:, :kte, 1, :), &
    dbz_by_cell
  close (file)
  ! As at the next exchange of halos. Open MPI can hang if one rank aborts while another finalizes.
  call mpi_barrier(MPI_COMM_WORLD, errflg)
  call mpi_finalize(errflg)

contains

  subroutine microphysics(its, ite, has_req)
    integer, intent(in) :: its, ite, has_req
    real(RKIND) :: dBZ1d(kts:kte)
    character(256) :: errmsg
    integer :: i, errflg

    call wsm6(th=th_p, q=qv_p, qc=qc_p, qr=qr_p, qi=qi_p, qs=qs_p, qg=qg_p, den=rho_p, pii=pi_p, p=pres_p, delz=dz_p, &
      delt=delt, g=9.81_RKIND, cpd=cpd, cpv=cpv, rd=287._RKIND, rv=rv, t0c=t0c, ep1=rv/287 - 1, ep2=ep2, qmin=qmin, &
      xls=xls, xlv0=xlv0, xlf0=xlf0, den0=den0, denr=denr, cliq=cliq, cice=cice, psat=psat, rain=s(:, :, 1), &
      snow=s(:, :, 2), graupel=s(:, :, 3), rainncv=s(:, :, 4), snowncv=s(:, :, 5), graupelncv=s(:, :, 6), sr=s(:, :, 7), &
      re_cloud=re(:, :, :, 1), re_ice=re(:, :, :, 2), re_snow=re(:, :, :, 3), has_reqc=has_req, has_reqi=has_req, &
      has_reqs=has_req, re_qc_bg=bg(1), re_qi_bg=bg(2), re_qs_bg=bg(3), re_qc_max=most(1), re_qi_max=most(2), &
      re_qs_max=most(3), errmsg=errmsg, errflg=errflg, ids=1, ide=cells + 1, jds=1, jde=2, kds=1, kde=kte + 1, &
      ims=1, ime=cells, jms=1, jme=1, kms=1, kme=kte + 1, its=its, ite=ite, jts=1, jte=1, kts=kts, kte=kte)
    do i = its, ite
      call refl10cm_wsm6(qv1d,qr1d,qs1d,qg1d,t1d,p1d,dBZ1d,kts,kte)
      dbz_by_cell(i, :) = dBZ1d
    end do
  end subroutine microphysics

end program mpas_driver
