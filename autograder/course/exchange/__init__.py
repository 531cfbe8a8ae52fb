"""Work on its way to and from students: handing out, handing in, and returning feedback."""
