! Each domain's parameters: from the group &wsm5 of namelist.input or from a restart file, and into WRF's files.
! wsm5-wrf puts this after module_mp_wsm5.F, and adds to WRF one call of each of the three routines at its end.
#if (WRFPLUS == 1) || (DA_CORE == 1) || (NMM_CORE == 1)
#error wsm5 does not support WRFPLUS, WRFDA or NMM. Run wsm5-wrf undo.
#endif

! The module reads the group itself: an entry in WRF's Registry would need a clean build.
module module_mp_wsm5_namelist
  use module_mp_wsm5_library, only: check_parameters, longest_text, max_domains
  implicit none
  private
  public :: read_namelist

  character, parameter, public :: left_out = achar(0)
  character(longest_text), save, protected, public :: wsm_parameters(max_domains) = left_out

contains

  ! Every rank reads the file, once. A broadcast would hang if the ranks did not all come here together.
  subroutine read_namelist()
    namelist /wsm5/ wsm_parameters
    ! This leaves room for hail_opt, and shows an entry that the read has cut off.
    integer, parameter :: longest_entry = 4000
    logical, save :: is_read = .false.
    character(:), allocatable :: text
    character(256) :: message
    integer :: group, status, id

    if (is_read) return
    is_read = .true.
    ! A compiler reports a malformed group as it does an absent one, so the group is looked for first.
    call read_without_comments('namelist.input', text)
    group = index(text, '&wsm5')
    if (group == 0) then
      if (index(text, 'wsm_parameters') > 0) call refuse('wsm_parameters belongs in the group &wsm5')
      return
    end if
    if (group /= index(text, '&wsm5', back=.true.)) call refuse('the group &wsm5 appears twice')
    read (text(group:), wsm5, iostat=status, iomsg=message)
    if (status /= 0) call refuse('cannot read the group &wsm5 ('//trim(message)// &
      "); its form is &wsm5 wsm_parameters = 'xncr=1e8', 'xncr=5e7,n0r=2e7' /")
    ! A mistake for a late nest must stop the run now.
    do id = 1, max_domains
      if (len_trim(wsm_parameters(id)) > longest_entry) call refuse('an entry of wsm_parameters has over 4000 characters')
      if (wsm_parameters(id) /= left_out) call check_parameters(id, wsm_parameters(id))
    end do
  end subroutine read_namelist

  ! The whole file as one line, in lower case.
  subroutine read_without_comments(file, text)
    character(*), intent(in) :: file
    character(:), allocatable, intent(out) :: text
    character(max_domains*longest_text), save :: line
    integer :: unit, status, n
    logical :: is_taken

    do unit = 99, 10, -1
      inquire (unit, opened=is_taken)
      if (.not. is_taken) exit
    end do
    open (unit, file=file, status='old', action='read', iostat=status)
    if (status /= 0) call refuse('every rank must be able to read this file')
    text = ''
    do
      read (unit, '(a)', iostat=status) line
      if (status /= 0) exit
      text = text//' '//line(:index(trim(line)//'!', '!') - 1)
    end do
    close (unit)
    do n = 1, len(text)
      if (lge(text(n:n), 'A') .and. lle(text(n:n), 'Z')) text(n:n) = achar(iachar(text(n:n)) + 32)
    end do
  end subroutine read_without_comments

  subroutine refuse(reason)
    character(*), intent(in) :: reason

    call wrf_error_fatal('wsm5: namelist.input: '//reason)
  end subroutine refuse

end module module_mp_wsm5_namelist

! Chooses between the namelist, the restart file and the parent.
module module_mp_wsm5_domains
  use module_mp_wsm5_library, only: max_domains
  use module_mp_wsm5_namelist, only: left_out, wsm_parameters
  implicit none
  private
  public :: chosen_parameters, physics_hail_opt

  ! What a domain's restart file records. A file of stock WRF has no parameters, and is not `recorded`.
  type, public :: restart_record
    character(:), allocatable :: parameters
    logical :: recorded = .false.
    integer :: hail_opt = 0
  end type restart_record

  type(restart_record), save, public :: restarts(max_domains)

contains

  ! The text that a domain's handle is made from, after hail_opt of &physics and before WSM5_PARAMETERS.
  recursive subroutine chosen_parameters(id, text)
    integer, intent(in) :: id
    character(:), allocatable, intent(out) :: text
    integer :: source

    source = id
    do while (wsm_parameters(source) == left_out .and. source /= 1)
      source = parent_of(source)
    end do
    text = ''
    if (wsm_parameters(source) /= left_out) text = trim(wsm_parameters(source))
    if (text /= '') return

    if (allocated(restarts(id)%parameters)) then
      ! The file names only what differs from the defaults. A change of hail_opt in &physics acts as in stock WRF.
      text = 'hail_opt=0,'//restarts(id)%parameters
      if (physics_hail_opt() /= restarts(id)%hail_opt) text = text//merge(',hail_opt=1', ',hail_opt=0', physics_hail_opt() == 1)
    else if (source /= id) then
      call chosen_parameters(parent_of(id), text)
    end if
  end subroutine chosen_parameters

  integer function parent_of(id)
    integer, intent(in) :: id

    call nl_get_parent_id(id, parent_of)
  end function parent_of

  integer function physics_hail_opt()
    call nl_get_hail_opt(1, physics_hail_opt)
  end function physics_hail_opt

end module module_mp_wsm5_domains

! Called by phy_init just before it starts a domain's microphysics. After a nest moves, only some ranks come here.
subroutine wsm5_select_domain(id)
  use module_mp_wsm5_domains, only: chosen_parameters, restarts
  use module_mp_wsm5_library, only: starting, starting_domain
  use module_mp_wsm5_namelist, only: read_namelist
  implicit none
  integer, intent(in) :: id

  call read_namelist()
  starting = starting_domain(id, null(), null())
  call chosen_parameters(id, starting%parameters)
  if (restarts(id)%recorded) starting%before_restart = restarts(id)%parameters
end subroutine wsm5_select_domain

! Called by output_wrf, for every file that WRF writes.
subroutine wsm5_write_attributes(file, id, is_restart)
  use module_io, only: wrf_put_dom_ti_char, wrf_put_dom_ti_integer
  use module_mp_wsm5_domains, only: physics_hail_opt
  use module_mp_wsm5_library, only: parameters_in_use
  implicit none
  integer, intent(in) :: file, id
  logical, intent(in) :: is_restart
  logical, external :: use_output_servers
  ! WRF's output servers receive an attribute in a buffer of this length, and do not check it.
  integer, parameter :: longest_for_servers = 512
  character(:), allocatable :: text
  integer :: status

  call parameters_in_use(id, text)
  if (.not. allocated(text)) return
  if (len(text) > longest_for_servers) then
    if (use_output_servers()) call wrf_error_fatal('wsm5: the output servers cannot write over 512 characters of '// &
      'parameters; set nio_tasks_per_group = 0, or give fewer digits')
  end if
  call wrf_put_dom_ti_char(file, 'WSM_PARAMETERS', text, status)
  if (is_restart) call wrf_put_dom_ti_integer(file, 'WSM_HAIL_OPT', [physics_hail_opt()], 1, status)
end subroutine wsm5_write_attributes

! Called by input_wrf, on all of a domain's ranks together, before the domain starts.
subroutine wsm5_read_attributes(file, id, is_restart)
  use module_io, only: wrf_get_dom_ti_char, wrf_get_dom_ti_integer
  use module_mp_wsm5_domains, only: restart_record, restarts
  use module_mp_wsm5_library, only: longest_text
  implicit none
  integer, intent(in) :: file, id
  logical, intent(in) :: is_restart
  character(longest_text) :: text
  integer :: letters(longest_text), hail_opt(1), count, status, n

  if (.not. is_restart) return
  restarts(id) = restart_record('')
  call wrf_get_dom_ti_integer(file, 'WSM_HAIL_OPT', hail_opt, 1, count, status)
  if (status /= 0) return
  text = ''
  call wrf_get_dom_ti_char(file, 'WSM_PARAMETERS', text, status)
  ! WRF reports an empty attribute as an error, and sends the other ranks only the first 256 characters of any other.
  if (status /= 0) text = ''
  letters = [(iachar(text(n:n)), n = 1, longest_text)]
  call wrf_dm_bcast_integer(letters, longest_text)
  restarts(id) = restart_record(trim(transfer(achar(letters), text)), .true., hail_opt(1))
end subroutine wsm5_read_attributes
