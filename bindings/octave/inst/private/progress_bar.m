## bar = progress_bar (total)
## bar = progress_bar (bar, finished)
## progress_bar (bar, "close")
##
## A line that redraws itself, five times a second at most. Work that ends before the first drawing shows nothing.

function bar = progress_bar (bar, news)
  if (! isstruct (bar))
    bar = struct ("total", bar, "started", time (), "drawn", []);
  elseif (ischar (news))
    if (! isempty (bar.drawn))
      printf ("\n");
    end
  elseif (time () >= max ([bar.started, bar.drawn]) + 0.2 || (news == bar.total && ! isempty (bar.drawn)))
    bar.drawn = time ();
    width = 30;
    left = (bar.drawn - bar.started) * (bar.total - news) / news;
    printf ("\r[%-*s] %d/%d, %d s left ", width, repmat ("#", 1, fix (width * news / bar.total)), news, bar.total,
            ceil (left));
    fflush (stdout);
  end
end
