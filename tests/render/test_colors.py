from segviewer.render import colors


def test_twelve_stages_differ_in_colour_from_each_other_and_from_the_meanings():
    names = [f"epoch_{number}" for number in range(12)]
    meanings = {colors.GOOD, colors.BAD, colors.LEAKED, colors.MISSED}
    for on_light in (False, True):
        assert len(set(colors.stage_colors(names, on_light=on_light).values()) - meanings) == 12


def test_raw_and_test_keep_their_colours_wherever_they_stand():
    chosen = colors.stage_colors(["candidate", "test", "raw"])
    assert (chosen["raw"], chosen["test"]) == ("#ffb84d", "#24e3c2")
    assert len(set(chosen.values())) == 3
