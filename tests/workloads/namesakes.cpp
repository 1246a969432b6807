// Functions that are easily split or merged. Build it twice, once with -DSECOND_FILE.
#include "spin.h"

void in_second_file();

#ifdef SECOND_FILE
#line 1 "second.cpp"
OWN_FRAME static void helper()
{
    spin(0.1);
}

void in_second_file()
{
    helper();
}
#else
OWN_FRAME static void helper()
{
    spin(0.1);
}

namespace
{
template <typename T> struct Box {
    static inline __attribute__((always_inline)) void open()
    {
        spin(0.1);
    }
};
} // namespace

int main()
{
    helper();
    in_second_file();

    void (*volatile out_of_line)() = Box<unsigned long>::open;
    out_of_line();
    Box<unsigned long>::open();

    []() __attribute__((always_inline))
    {
        spin(0.1);
    }
    ();
    []() __attribute__((always_inline))
    {
        spin(0.1);
    }
    ();
    return 0;
}
#endif
