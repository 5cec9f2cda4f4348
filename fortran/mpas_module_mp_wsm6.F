! MPAS's physics_wrf/module_mp_wsm6.F on libwsm5. wsm5-mpas puts it there, after wsm5.f90 and the module
! mp_wsm6_library of mp_wsm6.F90. The manual is docs/mpas.md.
! MPAS may send this file through cpp -traditional, so no comment may hold a C comment or end in a backslash.
module module_mp_wsm6
  use mpas_derived_types, only: MPAS_LOG_CRIT, MPAS_LOG_ERR, MPAS_LOG_OUT, MPAS_LOG_WARN
  use mpas_kind_types, only: RKIND
  use mpas_log, only: mpas_log_info, mpas_log_write
  use mp_wsm6_library
  use wsm5, only: wsm5_bounds, wsm5_constants, wsm5_step
  implicit none
  private
  public :: mp_wsm6_init, wsm6, wsm6_reflectivity, refl10cm_wsm6

contains

  subroutine mp_wsm6_init(den0, denr, dens, cl, cpv, hail_opt, errmsg, errflg)
    real(RKIND), intent(in) :: den0, denr, dens, cl, cpv
    integer, intent(in) :: hail_opt
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    fatal_error => abort_run
    call start(denr, dens, hail_opt, mpas_log_info%taskID, log_line)
    errmsg = ''
    errflg = 0
  end subroutine mp_wsm6_init

  ! Advances a thread's cells, its:ite, by delt seconds in MPAS's own arrays. MPAS passes the arguments by keyword.
  recursive subroutine wsm6(th, q, qc, qr, qi, qs, qg, den, pii, p, delz, delt, g, cpd, cpv, rd, rv, t0c, ep1, ep2, qmin, &
      xls, xlv0, xlf0, den0, denr, cliq, cice, psat, rain, rainncv, snow, snowncv, graupel, graupelncv, sr, &
      refl_10cm, diagflag, do_radar_ref, has_reqc, has_reqi, has_reqs, re_qc_bg, re_qi_bg, re_qs_bg, &
      re_qc_max, re_qi_max, re_qs_max, re_cloud, re_ice, re_snow, ids, ide, jds, jde, kds, kde, &
      ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte, errmsg, errflg)
    integer, intent(in) :: ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte
    real(RKIND), dimension(ims:ime, kms:kme, jms:jme), intent(inout) :: th, q, qc, qr, qi, qs, qg, re_cloud, re_ice, re_snow
    real(RKIND), dimension(ims:ime, kms:kme, jms:jme), intent(in) :: den, pii, p, delz
    real(RKIND), dimension(ims:ime, kms:kme, jms:jme), intent(inout), optional :: refl_10cm
    real(RKIND), dimension(ims:ime, jms:jme), intent(inout) :: rain, rainncv, sr
    real(RKIND), dimension(ims:ime, jms:jme), intent(inout), optional :: snow, snowncv, graupel, graupelncv
    real(RKIND), intent(in) :: delt, g, cpd, cpv, rd, rv, t0c, ep1, ep2, qmin, xls, xlv0, xlf0, den0, denr, cliq, cice, psat
    real(RKIND), intent(in) :: re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max
    integer, intent(in) :: has_reqc, has_reqi, has_reqs
    logical, intent(in), optional :: diagflag
    integer, intent(in), optional :: do_radar_ref
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    type(wsm5_constants) :: constants
    logical :: do_refl

    constants = host_constants(cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr)
    call limit_radii(constants, re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max)
    do_refl = .false.
    if (present(diagflag) .and. present(do_radar_ref)) do_refl = diagflag .and. do_radar_ref == 1
    call check(wsm5_step(handle, delt, wsm5_bounds(ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte), &
      th=th, q=q, qc=qc, qi=qi, qr=qr, qs=qs, qg=qg, pii=pii, den=den, p=p, delz=delz, &
      rain=rain, rainncv=rainncv, sr=sr, snow=snow, snowncv=snowncv, graupel=graupel, graupelncv=graupelncv, &
      re_cloud=re_cloud, re_ice=re_ice, re_snow=re_snow, do_radii=all([has_reqc, has_reqi, has_reqs] == 1), &
      refl_10cm=refl_10cm, do_refl=do_refl, constants=constants))
    errmsg = ''
    errflg = 0
  end subroutine wsm6

  ! The reflectivity of a thread's cells, dBZ, on (level, cell). MPAS's driver asks refl10cm_wsm6 for one column at a
  ! time, which fills no vector and no GPU, so wsm5-mpas makes it call this instead.
  recursive subroutine wsm6_reflectivity(th, pii, q, qr, qs, qg, p, refl10cm, its, ite, kts, kte)
    real(RKIND), dimension(:, :, :), intent(in) :: th, pii, q, qr, qs, qg, p
    real(RKIND), intent(inout) :: refl10cm(:, :)
    integer, intent(in) :: its, ite, kts, kte
    real(RKIND), allocatable :: dbz(:, :)

    allocate (dbz(its:ite, kts:kte))
    call reflectivity(its, ite, kts, kte, q(its:ite, kts:kte, 1), qr(its:ite, kts:kte, 1), qs(its:ite, kts:kte, 1), &
      qg(its:ite, kts:kte, 1), th(its:ite, kts:kte, 1)*pii(its:ite, kts:kte, 1), p(its:ite, kts:kte, 1), dbz)
    refl10cm(kts:kte, its:ite) = transpose(dbz)
  end subroutine wsm6_reflectivity

  ! Only rank 0 has an output log, so the warnings of other ranks go to their error logs.
  subroutine log_line(line)
    character(*), intent(in) :: line

    if (index(line, 'wsm5: warning:') == 1) then
      call write_log(line, merge(MPAS_LOG_WARN, MPAS_LOG_ERR, mpas_log_info%taskID == 0))
    else
      call write_log(line, MPAS_LOG_OUT)
    end if
  end subroutine log_line

  ! After a critical message MPAS aborts with an uninitialised exit status, which can be 0. So this aborts first.
  subroutine abort_run(message)
#if defined(_MPI) && !defined(NOMPIMOD)
    use mpi
    integer :: error
#endif
    character(*), intent(in) :: message

    call write_log(message, MPAS_LOG_ERR)
#if defined(_MPI) && !defined(NOMPIMOD)
    call MPI_Abort(MPI_COMM_WORLD, 1, error)
#endif
    call mpas_log_write('WSM6 has failed', messageType=MPAS_LOG_CRIT)
  end subroutine abort_run

  ! MPAS overruns its buffer on a message of more than 512 characters, and takes $ for a placeholder unless it is doubled.
  subroutine write_log(text, message_type)
    character(*), intent(in) :: text
    integer, intent(in) :: message_type
    integer, parameter :: longest = 500
    character(:), allocatable :: piece
    integer :: first, n

    !$omp critical (wsm5_log)
    do first = 1, len(text), longest
      piece = ''
      do n = first, min(first + longest - 1, len(text))
        piece = piece//repeat(text(n:n), merge(2, 1, text(n:n) == '$'))
      end do
      call mpas_log_write(piece, messageType=message_type)
    end do
    !$omp end critical (wsm5_log)
  end subroutine write_log

end module module_mp_wsm6
