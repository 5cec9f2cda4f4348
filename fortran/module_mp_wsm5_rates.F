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
    character(32) :: name
    real, pointer :: rounded(:, :, :), low(:, :, :)
  end type total

contains

  ! Names the rates that the current nest sums, and makes room for those of a step.
  subroutine prepare_rates(b, names, rates)
    type(wsm5_bounds), intent(in) :: b
    character(32), allocatable, intent(out) :: names(:)
    real, allocatable, intent(out) :: rates(:, :, :, :)
    type(total) :: totals(WSM5_RATES)
    integer :: found

    call find_totals(b, totals, found)
    allocate (names(found), rates(b%ims:b%ime, b%kms:b%kme, b%jms:b%jme, found))
    names(:) = totals(:found)%name
    ! A column that is refused gets no rates.
    rates(b%its:b%ite, b%kts:b%kte, b%jts:b%jte, :) = 0
  end subroutine prepare_rates

  subroutine accumulate_rates(b, delt, rates)
    type(wsm5_bounds), intent(in) :: b
    real, intent(in) :: delt, rates(b%ims:, b%kms:, b%jms:, :)
    type(total) :: totals(WSM5_RATES)
    integer :: found, n, j

    call find_totals(b, totals, found)
    do n = 1, found
      do j = b%jts, b%jte
        call add(totals(n)%rounded(b%its:b%ite, b%kts:b%kte, j), totals(n)%low(b%its:b%ite, b%kts:b%kte, j), &
          rates(b%its:b%ite, b%kts:b%kte, j, n), delt)
      end do
    end do
  end subroutine accumulate_rates

  subroutine add(rounded, low, rate, delt)
    real, intent(inout) :: rounded(:, :), low(:, :)
    real, intent(in) :: rate(:, :), delt
    real(c_double) :: whole
    integer :: i, k

    do k = 1, size(rate, 2)
      do i = 1, size(rate, 1)
        whole = real(rounded(i, k), c_double) + (real(low(i, k), c_double) + real(rate(i, k), c_double)*delt)
        rounded(i, k) = real(whole)
        low(i, k) = real(whole - rounded(i, k))
      end do
    end do
  end subroutine add

  subroutine find_totals(b, totals, found)
    type(wsm5_bounds), intent(in) :: b
    type(total), intent(out) :: totals(:)
    integer, intent(out) :: found

    found = 0
    ! The rates:

  contains

    ! WRF gives a field one element in a nest whose scheme lacks that rate.
    subroutine list(name, rounded, low)
      character(*), intent(in) :: name
      real, dimension(b%ims:, b%kms:, b%jms:), target :: rounded, low

      if (size(rounded) == 1) return
      found = found + 1
      totals(found)%name = name
      totals(found)%rounded => rounded
      totals(found)%low => low
    end subroutine list

  end subroutine find_totals

end module module_mp_wsm5_rates
