! Two threads, of which the second gets three quarters of the work. Prints the CPU seconds of the work.
program unbalanced
  use iso_c_binding
  implicit none
  type, bind(c) :: timespec
    integer(c_long) :: seconds, nanoseconds
  end type
  interface
    integer(c_int) function clock_gettime(clock, now) bind(c)
      import
      integer(c_int), value :: clock
      type(timespec) :: now
    end function
  end interface
  integer :: round, i
  double precision :: worked, total

  worked = 0
  total = 0
  do round = 1, 60
    !$omp parallel do num_threads(2) schedule(static) reduction(+:worked, total)
    do i = 1, 100
      worked = worked - thread_time()
      total = total + series(i * 200)
      worked = worked + thread_time()
    end do
  end do
  if (total /= 0) print '(f8.6)', worked

contains

  double precision function series(terms)
    integer, intent(in) :: terms
    integer :: k
    series = 0
    do k = 1, terms
      series = series + sin(dble(k))
    end do
  end function

  double precision function thread_time()
    type(timespec) :: now
    thread_time = clock_gettime(3, now)
    thread_time = now%seconds + now%nanoseconds / 1d9
  end function
end program
