/* A 32-bit x86 program that needs no 32-bit C library. */
__attribute__((noinline)) static void narrow_loop(void)
{
    for (volatile unsigned i = 0; i < 200000000; i++)
        continue;
}

void start(void);
void start(void)
{
    narrow_loop();
    __asm__ volatile("mov $1, %eax; xor %ebx, %ebx; int $0x80");
}
