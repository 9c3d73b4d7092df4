## handle = __mpi_octave_pkg__ ()
##
## Internal: return Octave's own pkg. The first call hides that behind hook/pkg.m.

function handle = __mpi_octave_pkg__ ()
  persistent original;
  if (isempty (original))
    mlock ();
    original = @pkg;
    warning ("off", "Octave:shadowed-function", "local");
    addpath (fullfile (fileparts (mfilename ("fullpath")), "hook"));
  end
  handle = original;
end

%!assert (isempty (strfind (functions (__mpi_octave_pkg__ ()).file, "hook")))
