project('size', 'c')
executable('size', 'size.c', dependencies: dependency('mpi', language: 'c'))
