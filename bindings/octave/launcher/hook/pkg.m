## Octave's package manager, except that loading or unloading "openmpi_ext" or "mpi" does nothing:
## Tally MPI provides both, and is on the path already.
##
## For the rest, see "doc pkg".

function varargout = pkg (varargin)
  if (iscellstr (varargin))
    words = varargin(! strncmp (varargin, "-", 1));
    if (numel (words) > 1 && any (strcmp (words{1}, {"load", "unload"})))
      ours = strcmp (varargin, "openmpi_ext") | strcmp (varargin, "mpi");
      if (nnz (ours) == numel (words) - 1)
        return;
      end
      varargin(ours) = [];
    end
  end
  [varargout{1:nargout}] = __mpi_octave_pkg__ () (varargin{:});
end
