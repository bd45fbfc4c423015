cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(CLUSTR REQUIRED IMPORTED_TARGET clustr)

add_executable(main main.c)
target_link_libraries(main PkgConfig::CLUSTR)
