"""What the renderer and the job share. Imports no other folder."""
