add_subdirectory(formats)
add_subdirectory(engine)
add_subdirectory(cli)
