! The place of each volume and of each surface field in input.bin. WSM6 has more of both.
#ifdef WSM6
  integer, parameter :: more = 1
#else
  integer, parameter :: more = 0
#endif
  integer, parameter :: th = 1, q = 2, qc = 3, qi = 4, qr = 5, qs = 6, qg = 7, pii = 7 + more, den = pii + 1, &
    p = pii + 2, delz = pii + 3
  integer, parameter :: rain = 1, snow = 2, graupel = 3, rainncv = 3 + more, snowncv = rainncv + 1, &
    graupelncv = rainncv + 2, sr = 5 + 2*more
