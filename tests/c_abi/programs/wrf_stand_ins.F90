! The little of WRF that the replacement modules use. The log goes to standard output.
module module_model_constants
  implicit none
#if (RELEASE >= 422)
  real, parameter :: re_qc_bg = 2.49e-6, re_qi_bg = 4.99e-6, re_qs_bg = 9.99e-6
#endif
end module module_model_constants

! With the fields of wsm5-wrf switch --rates praut,heating,flux_qg,pcond,pcond_neg.
module module_domain
  implicit none
  type domain
    integer :: id, dfi_opt, dfi_stage
    real, allocatable, dimension(:, :) :: xlat, xlong
    real, allocatable, dimension(:, :, :) :: wsm_praut, wsm_praut_low, wsm_heating, wsm_heating_low, wsm_flux_qg, &
      wsm_flux_qg_low, wsm_pcond, wsm_pcond_low, wsm_pcond_neg, wsm_pcond_neg_low
  end type domain
  type(domain), pointer :: current_grid
contains
  subroutine domain_clock_get(grid, current_timestr)
    type(domain), intent(in) :: grid
    character(*), intent(out) :: current_timestr

    write (current_timestr, '("2019-05-01_12:00:", i2.2)') grid%id
  end subroutine domain_clock_get
end module module_domain

! WRF's own namelist, which the driver reads from the file `request`.
module module_configure
  implicit none
  integer :: parent_id(21) = 1, hail_opt = 0, nio_tasks_per_group = 0
end module module_configure

subroutine nl_get_parent_id(id, value)
  use module_configure
  implicit none
  integer, intent(in) :: id
  integer, intent(out) :: value

  value = parent_id(id)
end subroutine nl_get_parent_id

subroutine nl_get_hail_opt(id, value)
  use module_configure
  implicit none
  integer, intent(in) :: id
  integer, intent(out) :: value

  value = hail_opt
end subroutine nl_get_hail_opt

logical function use_output_servers()
  use module_configure
  implicit none

  use_output_servers = nio_tasks_per_group > 0
end function use_output_servers

! A file is a unit, with a line NAME=VALUE for each attribute.
module module_io
  implicit none
contains
  subroutine wrf_put_dom_ti_char(file, name, value, status)
    integer, intent(in) :: file
    character(*), intent(in) :: name, value
    integer, intent(out) :: status

    write (file, '(3a)', iostat=status) name, '=', trim(value)
  end subroutine wrf_put_dom_ti_char

  subroutine wrf_put_dom_ti_integer(file, name, values, count, status)
    integer, intent(in) :: file, values(*), count
    character(*), intent(in) :: name
    integer, intent(out) :: status

    write (file, '(2a, i0)', iostat=status) name, '=', values(1)
  end subroutine wrf_put_dom_ti_integer

  ! As in WRF, an empty attribute is an error, and ranks other than the first get only 256 characters.
  subroutine wrf_get_dom_ti_char(file, name, value, status)
    integer, intent(in) :: file
    character(*), intent(in) :: name
    character(*), intent(out) :: value
    integer, intent(out) :: status
    character(5000) :: line
    integer :: rank

    rewind (file)
    do
      read (file, '(a)', iostat=status) line
      if (status /= 0) return
      if (index(line, name//'=') == 1) exit
    end do
    value = line(len(name) + 2:)
    if (value == '') status = -1
    call wrf_get_myproc(rank)
    if (rank > 50) value = line(len(name) + 2:len(name) + 257)
  end subroutine wrf_get_dom_ti_char

  subroutine wrf_get_dom_ti_integer(file, name, values, count, found, status)
    integer, intent(in) :: file, count
    character(*), intent(in) :: name
    integer, intent(out) :: values(*), found, status
    character(16) :: text

    found = 1
    call wrf_get_dom_ti_char(file, name, text, status)
    if (status == 0) read (text, *) values(1)
  end subroutine wrf_get_dom_ti_integer
end module module_io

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

subroutine wrf_dm_bcast_integer(values, count)
#ifdef DM_PARALLEL
  use mpi
#endif
  implicit none
  integer, intent(inout) :: values(*)
  integer, intent(in) :: count
#ifdef DM_PARALLEL
  integer :: error

  call mpi_bcast(values, count, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
#endif
end subroutine wrf_dm_bcast_integer
