! Calls the replacement module as WRF does: by keyword, inside halos, an OpenMP thread to a tile.
! Each argument NAME is a nest, stepped from NAME.in into NAME.out. The file `request` says what to ask for.
program wrf_driver
#ifdef DM_PARALLEL
  use mpi
#endif
  use module_mp_wsm5
  implicit none
  integer, parameter :: th = 1, q = 2, qc = 3, qi = 4, qr = 5, qs = 6, pii = 7, den = 8, p = 9, delz = 10
  integer, parameter :: rain = 1, snow = 2, rainncv = 3, snowncv = 4, sr = 5
  integer, parameter :: ims = -3, kms = 1, jms = -4
  real, parameter :: unwritten = -777
  real, allocatable :: v(:, :, :, :), s(:, :, :)
  real, allocatable, dimension(:, :, :) :: re_cloud, re_ice, re_snow, refl_10cm
  real :: delt, cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr, dens
  integer :: ni, nk, nj, ime, kme, jme, file, nest
  character(64) :: name
  integer :: has_req(3) = 1, do_radar_ref = 1
  logical :: diagflag = .true., optionals = .true., dummies = .false.
  namelist /request/ has_req, do_radar_ref, diagflag, optionals, dummies
#ifdef DM_PARALLEL
  integer :: error

  call mpi_init(error)
#endif
  open (newunit=file, file='request', status='old')
  read (file, request)
  close (file)
  do nest = 1, command_argument_count()
    call get_command_argument(nest, name)
    call load()
    call wsm5init(den0, denr, dens, cliq, cpv, .true.)
    call step_tiles()
    call store()
    deallocate (v, s, re_cloud, re_ice, re_snow, refl_10cm)
  end do
#ifdef DM_PARALLEL
  call mpi_finalize(error)
#endif

contains

  subroutine load()
    open (newunit=file, file=trim(name)//'.in', access='stream', status='old')
    read (file) ni, nk, nj, delt, cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr, dens
    ime = ni + 5
    kme = nk + 1
    jme = nj + 4
    allocate (v(ims:ime, kms:kme, jms:jme, 10), s(ims:ime, jms:jme, 5), source=unwritten)
    read (file) v(1:ni, 1:nk, 1:nj, :), s(1:ni, 1:nj, :)
    close (file)
    if (dummies) then
      allocate (re_cloud(1, 1, 1), source=unwritten)
    else
      allocate (re_cloud(ims:ime, kms:kme, jms:jme), source=unwritten)
    end if
    allocate (re_ice, re_snow, refl_10cm, source=re_cloud)
  end subroutine load

  ! Two tiles by three. In a narrow nest some are empty.
  subroutine step_tiles()
    integer :: i, j

    !$omp parallel do collapse(2) num_threads(3)
    do j = 0, 2
      do i = 0, 1
        if (optionals) then
          call step(i, j, s(:, :, snow), s(:, :, snowncv), diagflag, do_radar_ref)
        else
          call step(i, j)
        end if
      end do
    end do
  end subroutine step_tiles

  subroutine step(i, j, snow, snowncv, diagflag, do_radar_ref)
    integer, intent(in) :: i, j
    real, dimension(ims:ime, jms:jme), intent(inout), optional :: snow, snowncv
    logical, intent(in), optional :: diagflag
    integer, intent(in), optional :: do_radar_ref

    call wsm5(th=v(:, :, :, th), q=v(:, :, :, q), qc=v(:, :, :, qc), qr=v(:, :, :, qr), qi=v(:, :, :, qi), &
      qs=v(:, :, :, qs), den=v(:, :, :, den), pii=v(:, :, :, pii), p=v(:, :, :, p), delz=v(:, :, :, delz), &
      delt=delt, g=9.81, cpd=cpd, cpv=cpv, rd=287., rv=rv, t0c=t0c, ep1=rv/287.-1., ep2=ep2, qmin=qmin, &
      xls=xls, xlv0=xlv0, xlf0=xlf0, den0=den0, denr=denr, cliq=cliq, cice=cice, psat=psat, &
      rain=s(:, :, rain), rainncv=s(:, :, rainncv), snow=snow, snowncv=snowncv, sr=s(:, :, sr), &
      refl_10cm=refl_10cm, diagflag=diagflag, do_radar_ref=do_radar_ref, &
      has_reqc=has_req(1), has_reqi=has_req(2), has_reqs=has_req(3), &
      re_cloud=re_cloud, re_ice=re_ice, re_snow=re_snow, &
      ids=1, ide=ni + 1, jds=1, jde=nj + 1, kds=1, kde=nk + 1, ims=ims, ime=ime, jms=jms, jme=jme, kms=kms, kme=kme, &
      its=i*ni/2 + 1, ite=(i + 1)*ni/2, jts=j*nj/3 + 1, jte=(j + 1)*nj/3, kts=1, kte=nk)
  end subroutine step

  subroutine store()
    open (newunit=file, file=trim(name)//'.out', access='stream')
    write (file) v(1:ni, 1:nk, 1:nj, :), s(1:ni, 1:nj, :)
    v(1:ni, 1:nk, 1:nj, :) = unwritten
    s(1:ni, 1:nj, :) = unwritten
    call store_diagnostic(re_cloud)
    call store_diagnostic(re_ice)
    call store_diagnostic(re_snow)
    call store_diagnostic(refl_10cm)
    close (file)
    if (any(abs(v - unwritten) > 0) .or. any(abs(s - unwritten) > 0)) error stop 'a halo changed'
  end subroutine store

  subroutine store_diagnostic(array)
    real, allocatable, intent(inout) :: array(:, :, :)

    if (dummies) then
      write (file) spread(array(1, 1, 1), 1, ni*nk*nj)
    else
      write (file) array(1:ni, 1:nk, 1:nj)
      array(1:ni, 1:nk, 1:nj) = unwritten
    end if
    if (any(abs(array - unwritten) > 0)) error stop 'a dummy or the halo of a diagnostic changed'
  end subroutine store_diagnostic

end program wrf_driver
