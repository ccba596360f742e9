cmake_minimum_required(VERSION 3.16)
project(example C)

find_package(weft 0.1 REQUIRED)

add_executable(generators generators.c)
target_link_libraries(generators PRIVATE weft::generator)

weft_add_library(blur SOURCES blur.weft)
weft_add_library(brighten PROGRAM generators GENERATOR brighten OPTIONS type=u8 VARIANTS in_place)

add_executable(example main.c)
target_link_libraries(example PRIVATE blur brighten)
