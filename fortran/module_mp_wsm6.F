! WRF 4's phys/module_mp_wsm6.F on libwsm5, for WRF 4.1 and later. wsm5-wrf puts it there. The manual is docs/wrf.md.
! WRF sends this file through cpp -traditional, so no comment may hold a C comment or end in a backslash.
module module_mp_wsm6
  use module_mp_wsm5_library
  implicit none
  private
  public :: wsm6, wsm6init

contains

  subroutine wsm6init(den0, denr, dens, cl, cpv, hail_opt, allowed_to_read)
    real, intent(in) :: den0, denr, dens, cl, cpv
    integer, intent(in) :: hail_opt
    logical, intent(in) :: allowed_to_read

    call start(WSM5_SCHEME_WSM6, dens, hail_opt)
  end subroutine wsm6init

  ! WRF passes the arguments by keyword. WRF-Chem adds evapprod and rainprod, and from 4.3 wetscav_on.
  ! WRF 4.6 adds those from re_qc_bg on, all together.
  subroutine wsm6(th, q, qc, qr, qi, qs, qg, den, pii, p, delz, delt, g, cpd, cpv, rd, rv, t0c, ep1, ep2, qmin, &
      xls, xlv0, xlf0, den0, denr, cliq, cice, psat, rain, rainncv, snow, snowncv, sr, &
      refl_10cm, diagflag, do_radar_ref, graupel, graupelncv, has_reqc, has_reqi, has_reqs, re_cloud, re_ice, re_snow, &
      ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte, &
      wetscav_on, evapprod, rainprod, re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max, errmsg, errflg)
    integer, intent(in) :: ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte
    real, dimension(ims:ime, kms:kme, jms:jme), intent(inout) :: th, q, qc, qr, qi, qs, qg
    real, dimension(ims:ime, kms:kme, jms:jme), intent(in) :: den, pii, p, delz
    real, intent(in) :: delt, g, cpd, cpv, rd, rv, t0c, ep1, ep2, qmin, xls, xlv0, xlf0, den0, denr, cliq, cice, psat
    real, dimension(ims:ime, jms:jme), intent(inout) :: rain, rainncv, sr
    real, dimension(ims:ime, jms:jme), intent(inout), optional :: snow, snowncv, graupel, graupelncv
    real, dimension(ims:ime, kms:kme, jms:*), intent(inout) :: re_cloud, re_ice, re_snow
    real, dimension(ims:ime, kms:kme, jms:*), intent(inout), optional :: refl_10cm, evapprod, rainprod
    integer, intent(in) :: has_reqc, has_reqi, has_reqs
    logical, intent(in), optional :: diagflag, wetscav_on
    integer, intent(in), optional :: do_radar_ref
    real, intent(in), optional :: re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max
    character(*), intent(out), optional :: errmsg
    integer, intent(out), optional :: errflg
    type(wsm5_constants) :: constants

    constants = host_constants(cpd, cpv, rv, ep2, cliq, cice, t0c, psat, xlv0, xls, xlf0, qmin, den0, denr)
    if (present(errflg)) call follow_wrf_46()
    call advance(WSM5_SCHEME_WSM6, delt, wsm5_bounds(ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte), &
      constants, th, q, qc, qr, qi, qs, den, pii, p, delz, rain, rainncv, sr, snow, snowncv, &
      refl_10cm, diagflag, do_radar_ref, has_reqc, has_reqi, has_reqs, re_cloud, re_ice, re_snow, &
      qg, graupel, graupelncv, wetscav_on, evapprod, rainprod)

  contains

    subroutine follow_wrf_46()
      constants%re_cloud_background = re_qc_bg
      constants%re_ice_background = re_qi_bg
      constants%re_snow_background = re_qs_bg
      constants%re_cloud_max = re_qc_max
      constants%re_ice_max = re_qi_max
      constants%re_snow_max = re_qs_max
      ! WRF does not look at these, so a failure goes through wrf_error_fatal.
      errmsg = ''
      errflg = 0
      if (.not. present(wetscav_on)) return
      if (wetscav_on) return
      evapprod(its:ite, kts:kte, jts:jte) = 0
      rainprod(its:ite, kts:kte, jts:jte) = 0
    end subroutine follow_wrf_46

  end subroutine wsm6

end module module_mp_wsm6

! WRF 4.6 and later start the scheme by this name. wsm5-wrf sends their call here, past phys/physics_mmm.
subroutine mp_wsm6_init(den0, denr, dens, cl, cpv, hail_opt, errmsg, errflg)
  use module_mp_wsm6, only: wsm6init
  implicit none
  real, intent(in) :: den0, denr, dens, cl, cpv
  integer, intent(in) :: hail_opt
  character(*), intent(out) :: errmsg
  integer, intent(out) :: errflg

  call wsm6init(den0, denr, dens, cl, cpv, hail_opt, .true.)
  errmsg = ''
  errflg = 0
end subroutine mp_wsm6_init
