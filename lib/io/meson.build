io_sources = []
