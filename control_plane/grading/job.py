from control_plane.work.kinds import Errand, Job

KINDS: dict[str, Job | Errand] = {}
