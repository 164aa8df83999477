"""Short ways to use the routines' tools."""

from support.parts import accepted, refused

SET, LIST, DELETE = (f"self.routines.{verb}" for verb in ("set", "list", "delete"))
ON = {"on": True}


def make(wire, name, **keys):
    """`for_` stands for `for`."""
    return accepted(wire, SET, name=name, **{key.rstrip("_"): keys[key] for key in keys})


def refusal(wire, name, **keys):
    return refused(wire, SET, name=name, **{key.rstrip("_"): keys[key] for key in keys})


def listed(wire):
    return {entry["name"]: entry for entry in accepted(wire, LIST)["routines"]}


def rises(sim, pin):
    return len(sim.events("pin", pin=pin, level=1))
