/* Included in every file of a wheel. glibc 2.35 gave these a new version, only to drop SVID's error
 * handling. With the first, the wheel also loads on glibc 2.34. */
#ifdef __x86_64__
__asm__(".symver hypot, hypot@GLIBC_2.2.5");
__asm__(".symver hypotf, hypotf@GLIBC_2.2.5");
#endif
