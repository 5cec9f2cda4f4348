! Sums process rates over a forecast, in fields of WRF's Registry. wsm5-wrf switch --rates adds the fields, defines
! WSM5_RATES as the number of rates, lists them below, and puts this between wsm5.f90 and module_mp_wsm5.F.
module module_mp_wsm5_rates
  use, intrinsic :: iso_c_binding, only: c_double
  use module_domain, only: current_grid
  use wsm5, only: wsm5_bounds
  implicit none
  private
  public :: prepare_rates, accumulate_rates

  ! A sum in single precision stops growing once a step adds less than its last bit. So each is kept as two
  ! numbers: the rounded sum, which goes to wrfout, and the low part that the rounding left out.
  type :: total
    character(32) :: rate
    logical :: negative_part_only
    real, pointer :: rounded(:, :, :), low(:, :, :)
  end type total

contains

  ! Names the rates that the current domain sums, each once, and makes room for those of a step.
  subroutine prepare_rates(b, names, rates)
    type(wsm5_bounds), intent(in) :: b
    character(32), allocatable, intent(out) :: names(:)
    real, allocatable, intent(out) :: rates(:, :, :, :)
    type(total) :: totals(WSM5_RATES)
    character(32) :: distinct(WSM5_RATES)
    integer :: found, count, n

    call find_totals(b, totals, found)
    count = 0
    do n = 1, found
      if (any(distinct(:count) == totals(n)%rate)) cycle
      count = count + 1
      distinct(count) = totals(n)%rate
    end do
    allocate (names(count), rates(b%ims:b%ime, b%kms:b%kme, b%jms:b%jme, count))
    names(:) = distinct(:count)
    ! A column that is refused gets no rates.
    rates(b%its:b%ite, b%kts:b%kte, b%jts:b%jte, :) = 0
  end subroutine prepare_rates

  subroutine accumulate_rates(b, delt, names, rates)
    type(wsm5_bounds), intent(in) :: b
    character(*), intent(in) :: names(:)
    real, intent(in) :: delt, rates(b%ims:, b%kms:, b%jms:, :)
    type(total) :: totals(WSM5_RATES)
    integer :: found, n, m, j

    call find_totals(b, totals, found)
    do n = 1, found
      do m = 1, size(names)
        if (names(m) == totals(n)%rate) exit
      end do
      do j = b%jts, b%jte
        call add(totals(n)%rounded(b%its:b%ite, b%kts:b%kte, j), totals(n)%low(b%its:b%ite, b%kts:b%kte, j), &
          rates(b%its:b%ite, b%kts:b%kte, j, m), merge(0., huge(0.), totals(n)%negative_part_only), delt)
      end do
    end do
  end subroutine accumulate_rates

  subroutine add(rounded, low, rate, cap, delt)
    real, intent(inout) :: rounded(:, :), low(:, :)
    real, intent(in) :: rate(:, :), cap, delt
    real(c_double) :: whole
    integer :: i, k

    do k = 1, size(rate, 2)
      do i = 1, size(rate, 1)
        whole = real(rounded(i, k), c_double) + (real(low(i, k), c_double) + real(min(rate(i, k), cap), c_double)*delt)
        rounded(i, k) = real(whole)
        low(i, k) = real(whole - rounded(i, k))
      end do
    end do
  end subroutine add

  subroutine find_totals(b, totals, found)
    type(wsm5_bounds), intent(in) :: b
    type(total), intent(out) :: totals(:)
    integer, intent(out) :: found
    integer, parameter :: no_filter = 0, forecast_stage = 3

    found = 0
    ! A digital filter runs the microphysics before the forecast begins. WRF then zeroes RAINNC, so these must stay 0.
    if (current_grid%dfi_opt /= no_filter .and. current_grid%dfi_stage /= forecast_stage) return
    ! The rates:

  contains

    ! WRF gives a field one element in a domain whose scheme lacks that rate.
    subroutine list(name, rounded, low)
      character(*), intent(in) :: name
      real, dimension(b%ims:, b%kms:, b%jms:), target :: rounded, low
      integer :: suffix

      if (size(rounded) == 1) return
      found = found + 1
      suffix = index(name//'_neg', '_neg')
      totals(found)%rate = name(:suffix - 1)
      totals(found)%negative_part_only = suffix <= len(name)
      totals(found)%rounded => rounded
      totals(found)%low => low
    end subroutine list

  end subroutine find_totals

end module module_mp_wsm5_rates
