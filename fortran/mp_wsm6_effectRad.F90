! The module mp_wsm6_effectrad of NCAR's MMM-physics on libwsm5. It needs mp_wsm6.F90. The manual is docs/mpas.md.
module mp_wsm6_effectrad
  use ccpp_kind_types, only: kind_phys
  use mp_wsm6_library
  use wsm5, only: wsm5_constants
  implicit none
  private
  public :: mp_wsm6_effectRad_init, mp_wsm6_effectRad_run, mp_wsm6_effectRad_finalize

contains

  subroutine mp_wsm6_effectRad_init(errmsg, errflg)
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    errmsg = ''
    errflg = 0
  end subroutine mp_wsm6_effectRad_init

  subroutine mp_wsm6_effectRad_finalize(errmsg, errflg)
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    errmsg = ''
    errflg = 0
  end subroutine mp_wsm6_effectRad_finalize

  ! The effective radii of the columns its:ite, m. mp_wsm6_init must have been called.
  recursive subroutine mp_wsm6_effectRad_run(do_microp_re, t, qc, qi, qs, rho, qmin, t0c, re_qc_bg, re_qi_bg, re_qs_bg, &
      re_qc_max, re_qi_max, re_qs_max, re_qc, re_qi, re_qs, its, ite, kts, kte, errmsg, errflg)
    logical, intent(in) :: do_microp_re
    integer, intent(in) :: its, ite, kts, kte
    real(kind_phys), dimension(its:, :), intent(in) :: t, qc, qi, qs, rho
    real(kind_phys), intent(in) :: qmin, t0c, re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max
    real(kind_phys), dimension(its:, :), intent(inout) :: re_qc, re_qi, re_qs
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    type(wsm5_constants) :: constants
    real(kind_phys), allocatable :: air(:, :, :), radii(:, :, :)

    errmsg = ''
    errflg = 0
    if (.not. do_microp_re) return

    constants = first_constants
    constants%qmin = qmin
    constants%t0c = t0c
    call limit_radii(constants, re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max)

    call make_clear_air(air, its, ite, kts, kte)
    air(:, :, at_t) = t(:ite, kts:kte)
    air(:, :, at_qc) = qc(:ite, kts:kte)
    air(:, :, at_qi) = qi(:ite, kts:kte)
    air(:, :, at_qs) = qs(:ite, kts:kte)
    air(:, :, at_den) = rho(:ite, kts:kte)
    ! A column that is refused gets the backgrounds.
    allocate (radii(its:ite, kts:kte, 3), source=0.0_kind_phys)
    call diagnose(constants, its, ite, kts, kte, air, radii(:, :, 1), radii(:, :, 2), radii(:, :, 3))
    re_qc(:ite, kts:kte) = max(re_qc_bg, min(radii(:, :, 1), re_qc_max))
    re_qi(:ite, kts:kte) = max(re_qi_bg, min(radii(:, :, 2), re_qi_max))
    re_qs(:ite, kts:kte) = max(re_qs_bg, min(radii(:, :, 3), re_qs_max))
  end subroutine mp_wsm6_effectRad_run

end module mp_wsm6_effectrad
