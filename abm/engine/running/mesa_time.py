"""Mesa's own count of steps and, from version 3.5, its time and its events."""

import mesa

HAS_TIME = hasattr(mesa.Model, "time")


def has_events(model: mesa.Model) -> bool:
    """Whether Mesa will call any code of the user's between steps, or as its time moves."""
    return HAS_TIME and (
        any(model.subscribers.values())
        or any(event is not model._default_schedule._current_event for event in _pending(model))
    )


def _pending(model: mesa.Model) -> list[object]:
    events = model._event_list
    return [] if events.is_empty() else events.peek_ahead(2)


def time_of(model: mesa.Model) -> float:
    return model.time if HAS_TIME else model.steps


def set_count(model: mesa.Model, steps: int, time: float) -> None:
    """Set the step that the model appears to be in."""
    model.__dict__["steps"] = steps
    if HAS_TIME and model.time != time:
        model.time = float(time)


def count_steps(model: mesa.Model, steps: int) -> None:
    """Count steps that were taken without a call of `model.step`."""
    set_count(model, model.steps + steps, time_of(model) + steps)
    if HAS_TIME:  # whose next step is an event that is still due at the old time
        model._default_schedule.pause()
        model._default_schedule.resume()
