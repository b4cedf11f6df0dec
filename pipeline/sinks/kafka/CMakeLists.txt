# Only the executable links this, so whoever embeds the pipeline needs no librdkafka.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET rdkafka>=2.0)

file(GLOB sources CONFIGURE_DEPENDS *.cpp ../common/*.cpp ../../clients/rdkafka/*.cpp ../../sources/kafka/*.cpp)
add_library(redoflow_kafka STATIC ${sources})
target_link_libraries(redoflow_kafka PUBLIC redoflow_pipeline PkgConfig::RDKAFKA)
