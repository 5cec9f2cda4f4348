! Calls a replacement module as WRF does: by keyword, inside halos, an OpenMP thread to a tile.
! Each argument NAME is a domain, stepped from NAME.in into NAME.out. The file `request` says what to ask for.
! The attributes of its files go to NAME.history and NAME.restart. The included files are those of the switched tree.
! -DWSM6 chooses that scheme, and -DRELEASE=433 and the like give the release.
program wrf_driver
#ifdef DM_PARALLEL
  use mpi
#endif
  use module_configure
  use module_domain, only: grid => current_grid
  use module_io
  use module_mp_wsm5
#ifdef WSM6
  use module_mp_wsm6
#if (RELEASE >= 460)
  use mp_wsm6
#endif
#endif
  implicit none
#include "places.inc"
  integer, parameter :: re_cloud = 1, re_ice = 2, re_snow = 3, refl_10cm = 4, rainprod = 5
  integer, parameter :: ims = -3, kms = 1, jms = -4
  real, parameter :: unwritten = -777
  real, allocatable :: v(:, :, :, :), s(:, :, :), d(:, :, :, :)
  real :: delt, cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr, dens
  integer :: ni, nk, nj, ime, kme, jme, file, nest, rank
  character(64) :: name
  logical :: has_restart_file
  integer :: has_req(3) = 1, do_radar_ref = 1, evapprod = 6, dfi_opt = 0, dfi_stage = 3
  ! How often each rank starts the physics again, as after a nest has moved.
  integer :: more_starts(50:53) = 0
  integer, parameter :: history_only = 1, restart_only = 2
  logical :: diagflag = .true., optionals = .true., dummies = .false., wetscav_on = .true., restart = .false.
  namelist /request/ has_req, do_radar_ref, diagflag, optionals, dummies, hail_opt, wetscav_on, evapprod, &
    dfi_opt, dfi_stage, more_starts, restart, parent_id, nio_tasks_per_group
#ifdef DM_PARALLEL
  integer :: error

  call mpi_init(error)
#endif
  open (newunit=file, file='request', status='old')
  read (file, request)
  close (file)
  call wrf_get_myproc(rank)
  do nest = 1, command_argument_count()
    call get_command_argument(nest, name)
    call load()
    call make_grid()
    inquire (file=trim(name)//'.restart', exist=has_restart_file)
    if (restart .and. has_restart_file) call input_wrf(restart_only)
    call phy_init(nest)
    call move_nest()
    call step_tiles()
    if (rank == 50) call output_wrf('.history', history_only)
    if (rank == 50) call output_wrf('.restart', restart_only)
    call store_rates()
    call store()
    deallocate (v, s, d)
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
    allocate (v(ims:ime, kms:kme, jms:jme, delz), s(ims:ime, jms:jme, sr))
    v = unwritten
    s = unwritten
    read (file) v(1:ni, 1:nk, 1:nj, :), s(1:ni, 1:nj, :)
    close (file)
    if (dummies) then
      allocate (d(1, 1, 1, 4 + 2*more), source=unwritten)
    else
      allocate (d(ims:ime, kms:kme, jms:jme, 4 + 2*more), source=unwritten)
    end if
  end subroutine load

  subroutine input_wrf(switch)
    integer, intent(in) :: switch
    character(8) :: mminlu
    integer :: fid, ierr

    open (newunit=fid, file=trim(name)//'.restart', status='old')
#include "share/input_wrf.F"
    close (fid)
#ifdef DM_PARALLEL
    call mpi_barrier(MPI_COMM_WORLD, ierr)
#endif
  end subroutine input_wrf

  subroutine output_wrf(ending, switch)
    character(*), intent(in) :: ending
    integer, intent(in) :: switch
    integer :: fid, ierr

    open (newunit=fid, file=trim(name)//ending, status='replace')
#include "share/output_wrf.F"
    close (fid)
  end subroutine output_wrf

  subroutine move_nest()
    integer :: n

    do n = 1, more_starts(rank)
      call phy_init(nest)
    end do
#ifdef DM_PARALLEL
    call mpi_barrier(MPI_COMM_WORLD, n)
#endif
  end subroutine move_nest

  subroutine phy_init(id)
#include "phys/module_physics_init.F"
  end subroutine phy_init

  subroutine mp_init()
#if !defined(WSM6)
    call wsm5init(den0, denr, dens, cliq, cpv, .true.)
#elif (RELEASE < 460)
    call wsm6init(den0, denr, dens, cliq, cpv, hail_opt, .true.)
#else
    character(256) :: errmsg
    integer :: errflg

    call mp_wsm6_init(den0, denr, dens, cliq, cpv, hail_opt, errmsg, errflg)
#endif
  end subroutine mp_init

  ! Two tiles by three. In a narrow nest some are empty.
  subroutine step_tiles()
    integer :: i, j

    !$omp parallel do collapse(2) num_threads(3)
    do j = 0, 2
      do i = 0, 1
        if (optionals) then
          call step(i, j, s(:, :, snow), s(:, :, snowncv), s(:, :, graupel), s(:, :, graupelncv), diagflag, do_radar_ref)
        else
          call step(i, j)
        end if
      end do
    end do
  end subroutine step_tiles

  subroutine step(i, j, snow, snowncv, graupel, graupelncv, diagflag, do_radar_ref)
    integer, intent(in) :: i, j
    real, dimension(ims:ime, jms:jme), intent(inout), optional :: snow, snowncv, graupel, graupelncv
    logical, intent(in), optional :: diagflag
    integer, intent(in), optional :: do_radar_ref
#if defined(WSM6) && (RELEASE >= 460)
    character(256) :: errmsg
    integer :: errflg
#endif

#ifndef WSM6
    call wsm5( &
#else
    call wsm6(qg=v(:, :, :, qg), graupel=graupel, graupelncv=graupelncv, &
#if (RELEASE >= 460)
      re_qc_bg=2.49e-6, re_qi_bg=4.99e-6, re_qs_bg=9.99e-6, re_qc_max=50e-6, re_qi_max=125e-6, re_qs_max=999e-6, &
      errmsg=errmsg, errflg=errflg, &
#endif
#ifdef WRF_CHEM
      evapprod=d(:, :, :, evapprod), rainprod=d(:, :, :, rainprod), &
#if (RELEASE >= 430)
      wetscav_on=wetscav_on, &
#endif
#endif
#endif
      th=v(:, :, :, th), q=v(:, :, :, q), qc=v(:, :, :, qc), qr=v(:, :, :, qr), qi=v(:, :, :, qi), &
      qs=v(:, :, :, qs), den=v(:, :, :, den), pii=v(:, :, :, pii), p=v(:, :, :, p), delz=v(:, :, :, delz), &
      delt=delt, g=9.81, cpd=cpd, cpv=cpv, rd=287., rv=rv, t0c=t0c, ep1=rv/287.-1., ep2=ep2, qmin=qmin, &
      xls=xls, xlv0=xlv0, xlf0=xlf0, den0=den0, denr=denr, cliq=cliq, cice=cice, psat=psat, &
      rain=s(:, :, rain), rainncv=s(:, :, rainncv), snow=snow, snowncv=snowncv, sr=s(:, :, sr), &
#ifndef _ACCEL
      refl_10cm=d(:, :, :, refl_10cm), diagflag=diagflag, do_radar_ref=do_radar_ref, &
      has_reqc=has_req(1), has_reqi=has_req(2), has_reqs=has_req(3), &
      re_cloud=d(:, :, :, re_cloud), re_ice=d(:, :, :, re_ice), re_snow=d(:, :, :, re_snow), &
#endif
      ids=1, ide=ni + 1, jds=1, jde=nj + 1, kds=1, kde=nk + 1, ims=ims, ime=ime, jms=jms, jme=jme, kms=kms, kme=kme, &
      its=i*ni/2 + 1, ite=(i + 1)*ni/2, jts=j*nj/3 + 1, jte=(j + 1)*nj/3, kts=1, kte=nk)
  end subroutine step

  subroutine store()
    open (newunit=file, file=trim(name)//'.out', access='stream')
    write (file) v(1:ni, 1:nk, 1:nj, :), s(1:ni, 1:nj, :)
    v(1:ni, 1:nk, 1:nj, :) = unwritten
    s(1:ni, 1:nj, :) = unwritten
    if (dummies) then
      write (file) spread(unwritten, 1, ni*nk*nj*size(d))
    else
      write (file) d(1:ni, 1:nk, 1:nj, :)
      d(1:ni, 1:nk, 1:nj, :) = unwritten
    end if
    close (file)
    if (any(abs([v, s, d] - unwritten) > 0)) error stop 'a halo or a dummy changed'
  end subroutine store

  ! The sum of the heating starts from 4096 K, as late in a long run, and the others from 0.
  subroutine make_grid()
    integer :: i, j

    allocate (grid)
    grid%id = nest
    grid%dfi_opt = dfi_opt
    grid%dfi_stage = dfi_stage
    allocate (grid%xlat(ims:ime, jms:jme), grid%xlong(ims:ime, jms:jme))
    grid%xlat(:, :) = spread([(j, j = jms, jme)], 1, ime - ims + 1)
    grid%xlong(:, :) = spread([(100 + i, i = ims, ime)], 2, jme - jms + 1)
    call make_total(grid%wsm_praut, grid%wsm_praut_low, 0., .true.)
    call make_total(grid%wsm_heating, grid%wsm_heating_low, 4096., .true.)
    call make_total(grid%wsm_pcond, grid%wsm_pcond_low, 0., .true.)
    call make_total(grid%wsm_pcond_neg, grid%wsm_pcond_neg_low, 0., .true.)
    call make_total(grid%wsm_flux_qg, grid%wsm_flux_qg_low, 0., more == 1)
  end subroutine make_grid

  subroutine make_total(rounded, low, first, is_in_scheme)
    real, allocatable, dimension(:, :, :), intent(out) :: rounded, low
    real, intent(in) :: first
    logical, intent(in) :: is_in_scheme

    if (is_in_scheme) then
      allocate (rounded(ims:ime, kms:kme, jms:jme), low(ims:ime, kms:kme, jms:jme))
    else
      allocate (rounded(1, 1, 1), low(1, 1, 1))
    end if
    rounded = first
    low = 0
  end subroutine make_total

  subroutine store_rates()
    open (newunit=file, file=trim(name)//'.rates', access='stream')
    write (file) grid%wsm_praut(1:ni, 1:nk, 1:nj), grid%wsm_praut_low(1:ni, 1:nk, 1:nj)
    write (file) grid%wsm_heating(1:ni, 1:nk, 1:nj), grid%wsm_heating_low(1:ni, 1:nk, 1:nj)
    write (file) grid%wsm_pcond(1:ni, 1:nk, 1:nj), grid%wsm_pcond_low(1:ni, 1:nk, 1:nj)
    write (file) grid%wsm_pcond_neg(1:ni, 1:nk, 1:nj), grid%wsm_pcond_neg_low(1:ni, 1:nk, 1:nj)
    if (more == 1) write (file) grid%wsm_flux_qg(1:ni, 1:nk, 1:nj), grid%wsm_flux_qg_low(1:ni, 1:nk, 1:nj)
    close (file)
  end subroutine store_rates

end program wrf_driver
