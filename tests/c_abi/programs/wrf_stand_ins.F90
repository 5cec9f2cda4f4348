! The little of WRF that the replacement modules use. The log goes to standard output.
module module_model_constants
  implicit none
#if (RELEASE >= 422)
  real, parameter :: re_qc_bg = 2.49e-6, re_qi_bg = 4.99e-6, re_qs_bg = 9.99e-6
#endif
end module module_model_constants

#if (EM_CORE == 1)
! With the fields of wsm5-wrf switch --rates praut,heating,flux_qg.
module module_domain
  implicit none
  type domain
    integer :: id
    real, allocatable, dimension(:, :) :: xlat, xlong
    real, allocatable, dimension(:, :, :) :: wsm_praut, wsm_praut_low, wsm_heating, wsm_heating_low, wsm_flux_qg, &
      wsm_flux_qg_low
  end type domain
  type(domain), pointer :: current_grid
contains
  subroutine domain_clock_get(grid, current_timestr)
    type(domain), intent(in) :: grid
    character(*), intent(out) :: current_timestr

    write (current_timestr, '("2019-05-01_12:00:", i2.2)') grid%id
  end subroutine domain_clock_get
end module module_domain
#endif

subroutine wrf_message(line)
  implicit none
  character(*), intent(in) :: line

  print '(2a)', 'WRF: ', line
end subroutine wrf_message

subroutine wrf_error_fatal(line)
  implicit none
  character(*), intent(in) :: line

  print '(2a)', 'FATAL: ', line
  stop 7
end subroutine wrf_error_fatal

! The number is offset, as on a later node, so that it differs from the rank within the node.
subroutine wrf_get_myproc(rank)
#ifdef DM_PARALLEL
  use mpi
#endif
  implicit none
  integer, intent(out) :: rank
#ifdef DM_PARALLEL
  integer :: error

  call mpi_comm_rank(MPI_COMM_WORLD, rank, error)
#else
  rank = 0
#endif
  rank = rank + 50
end subroutine wrf_get_myproc

#ifdef DM_PARALLEL
subroutine wrf_get_dm_communicator(communicator)
  use mpi
  implicit none
  integer, intent(out) :: communicator

  communicator = MPI_COMM_WORLD
end subroutine wrf_get_dm_communicator
#endif
