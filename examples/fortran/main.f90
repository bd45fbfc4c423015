! Single linkage from Fortran, through iso_c_binding.
!
!     gfortran main.f90 $(pkg-config --libs clustr) && ./a.out
program single_linkage
   use, intrinsic :: iso_c_binding
   implicit none

   type, bind(c) :: clustr_matrix
      integer(c_size_t) :: size = 0
      type(c_ptr) :: data = c_null_ptr
      integer(c_int64_t) :: rows = 0, columns = 0, type = 0, row_stride = 0, column_stride = 0
   end type

   interface
      integer(c_int32_t) function clustr_context_create(options, context) bind(c)
         import
         type(c_ptr), value :: options
         type(c_ptr), intent(out) :: context
      end function

      subroutine clustr_context_destroy(context) bind(c)
         import
         type(c_ptr), value :: context
      end subroutine

      type(c_ptr) function clustr_context_message(context) bind(c)
         import
         type(c_ptr), value :: context
      end function

      integer(c_int32_t) function clustr_linkage(context, points, options, linkage, report) bind(c)
         import
         type(c_ptr), value :: context, options, report
         type(clustr_matrix), intent(in) :: points
         real(c_double), intent(out) :: linkage(4, *)
      end function

      integer(c_int32_t) function clustr_cut_count(context, linkage, n, k, labels) bind(c)
         import
         type(c_ptr), value :: context
         real(c_double), intent(in) :: linkage(4, *)
         integer(c_int64_t), value :: n, k
         integer(c_int64_t), intent(out) :: labels(*)
      end function

      integer(c_size_t) function strlen(text) bind(c)
         import
         type(c_ptr), value :: text
      end function
   end interface

   integer(c_int64_t), parameter :: n = 5, d = 2, k = 2
   real(c_double), target :: x(n, d) = reshape([0, 0, 9, 1, 9, 0, 1, 9, 0, 8], [n, d])
   real(c_double) :: linkage(4, n - 1)
   integer(c_int64_t) :: labels(n)
   type(clustr_matrix) :: points
   type(c_ptr) :: context

   ! The strides describe Fortran's column-major layout, so x is read where it lies.
   points = clustr_matrix(c_sizeof(points), c_loc(x), n, d, row_stride=1, column_stride=n)

   if (clustr_context_create(c_null_ptr, context) /= 0) error stop "out of memory"
   call check(clustr_linkage(context, points, c_null_ptr, linkage, c_null_ptr))
   call check(clustr_cut_count(context, linkage, n, k, labels))
   call clustr_context_destroy(context)
   print '("labels:", *(1x, i0))', labels

contains

   subroutine check(status)
      integer(c_int32_t), intent(in) :: status
      character(kind=c_char), pointer :: message(:)
      type(c_ptr) :: text

      if (status == 0) return
      text = clustr_context_message(context)
      call c_f_pointer(text, message, [strlen(text)])
      print *, message
      error stop
   end subroutine

end program
