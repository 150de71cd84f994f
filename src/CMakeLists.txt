add_subdirectory(formats)
add_subdirectory(options)
add_subdirectory(engine)
add_subdirectory(cli)
