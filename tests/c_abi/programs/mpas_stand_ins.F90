! Stand-ins for the modules of MPAS that the library's Fortran uses. -DSINGLE_PRECISION chooses the kind, as in MPAS.
module mpas_kind_types
  implicit none
#ifdef SINGLE_PRECISION
  integer, parameter :: RKIND = selected_real_kind(6)
#else
  integer, parameter :: RKIND = selected_real_kind(12)
#endif
end module mpas_kind_types

module ccpp_kind_types
  use mpas_kind_types, only: kind_phys => RKIND
end module ccpp_kind_types

module mpas_derived_types
  implicit none
  integer, parameter :: MPAS_LOG_OUT = 1, MPAS_LOG_WARN = 2, MPAS_LOG_ERR = 3, MPAS_LOG_CRIT = 4

  type :: mpas_log_type
    integer :: taskID
  end type mpas_log_type
end module mpas_derived_types

! With the habits of MPAS's log: only rank 0 has log.0.out, errors also go to log.RANK.err, $ begins a placeholder,
! a message has room for 512 characters, and the exit status after a critical one may be 0.
module mpas_log
  use mpas_derived_types
  implicit none
  type(mpas_log_type), pointer :: mpas_log_info

contains

  subroutine mpas_log_write(message, messageType)
    character(*), intent(in) :: message
    integer, intent(in) :: messageType
    character(*), parameter :: labels(4) = [character(8) :: '', 'WARNING:', 'ERROR:', 'CRITICAL']
    character(:), allocatable :: line
    integer :: n

    line = ''
    n = 1
    do while (n <= len(message))
      if (message(n:n) == '$') n = n + 1
      line = line//message(n:n)
      n = n + 1
    end do
    line = trim(labels(messageType))//' '//line(:min(len(line), 512))
    if (mpas_log_info%taskID == 0) call append('.out')
    if (messageType >= MPAS_LOG_ERR) call append('.err')
    if (messageType == MPAS_LOG_CRIT) stop

  contains

    subroutine append(ending)
      character(*), intent(in) :: ending
      integer :: file

      open (newunit=file, file='log.'//achar(iachar('0') + mpas_log_info%taskID)//ending, position='append')
      write (file, '(a)') line
      close (file)
    end subroutine append

  end subroutine mpas_log_write

end module mpas_log
