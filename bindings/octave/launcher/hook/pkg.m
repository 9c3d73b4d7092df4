## Octave's package manager, except that loading or unloading "openmpi_ext" or "mpi" does nothing:
## Tally MPI provides both, and is on the path already.
##
## For the rest, see "doc pkg".

function varargout = pkg (varargin)
  original = __mpi_octave_pkg__ ();
  ours = strcmp (varargin, "openmpi_ext") | strcmp (varargin, "mpi");
  if (any (ours) && any (ismember ({"load", "unload"}, varargin)) && fits_this_octave (original))
    varargin(ours) = [];
    if (nnz (! strncmp (varargin, "-", 1)) == 1)
      return;
    end
  end
  [varargout{1:nargout}] = original (varargin{:});
end

## Another version of Octave must load the package that it has installed for itself.
function fits = fits_this_octave (original)
  folder = fileparts (fileparts (mfilename ("fullpath")));
  built_for = strtrim (fileread (fullfile (folder, "built-for")));
  fits = strcmp (strtok (built_for, "."), strtok (OCTAVE_VERSION (), "."));
  if (! fits && isempty (original ("list", "openmpi_ext")))
    error ("MPI:not-built", "pkg: Tally MPI was built for Octave %s; for this one, run \"pkg install %s/*.tar.gz\"",
           built_for, fileparts (folder));
  end
end
