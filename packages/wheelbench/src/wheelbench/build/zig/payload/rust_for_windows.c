/* What Rust's library for Windows expects of Microsoft's C runtime, and MinGW's lacks. */

int _fltused = 1;

/* A panic's type descriptor points here. Nothing calls through it. */
void *type_info_vftable[1] __asm__("??_7type_info@@6B@");

#ifdef __x86_64__
__asm__(".globl __chkstk\n__chkstk: jmp ___chkstk_ms");
#endif
