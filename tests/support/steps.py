import json


def will_step(model, action, text="", *, concern="none", words=(), times=1, **fields):
    """A step in the full form. `words` are the evidence, from whichever passage holds them."""
    evidence = [{"source": "p1", "words": each} for each in words]
    step = {"concern": concern, "action": action, "evidence": evidence, "text": text, "citations": [], "assets": []}
    model.will_say(json.dumps(step | fields), times=times)
