# The PAPI library of Nonius, for find_package(PAPI): the target PAPI::PAPI, and the variables that
# FindPAPI modules commonly set.

# /lib may be a link into /usr.
get_filename_component(PAPI_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(PAPI_PREFIX "${PAPI_PREFIX}/../../.." ABSOLUTE)

set(PAPI_FOUND TRUE)
set(PAPI_VERSION 7.2.0.0)
set(PAPI_VERSION_STRING ${PAPI_VERSION})
set(PAPI_INCLUDE_DIR "${PAPI_PREFIX}/include")
set(PAPI_INCLUDE_DIRS "${PAPI_INCLUDE_DIR}")
set(PAPI_LIBRARY "${PAPI_PREFIX}/lib/libpapi.so")
set(PAPI_LIBRARIES "${PAPI_LIBRARY}")

if(NOT TARGET PAPI::PAPI)
    add_library(PAPI::PAPI SHARED IMPORTED)
    set_target_properties(PAPI::PAPI PROPERTIES
        IMPORTED_LOCATION "${PAPI_LIBRARY}"
        IMPORTED_SONAME libpapi.so.7.2
        INTERFACE_INCLUDE_DIRECTORIES "${PAPI_INCLUDE_DIR}")
endif()
