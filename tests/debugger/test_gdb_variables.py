"""What -G tells of a kernel's variables."""


def test_arguments_and_locals_have_their_names_and_types(debugger):
    names = ["count", "given", "point.y", "own", "colour", "mirrored", "tile[31]", "extra[0]", "table", "counter"]
    session = debugger.cuda(
        "full mix",
        "break kernels.cu@call if blockIdx.x == 1 && mirrored == 56",
        "run",
        *(f"print {name}" for name in names),
        *("whatis out", "ptype point", "step", "info args"),
    )
    assert session.values() == [
        *("2", "{x = 1.5, y = {2, 3}}", "{2, 3}", "{1, 2, 2}", "kGreen"),
        *("56", "62", "100", "{10, 20, 30, 40}", "7"),
    ]
    assert "type = int *" in session.answer("whatis out")
    assert "int y[2];" in session.answer("ptype point")
    assert "point = {x = 1.5, y = {2, 3}}" in session.answer("info args")
    assert "scale = 2" in session.answer("info args")


def test_pointers_lead_into_each_state_space(debugger):
    names = ["out[1]", "in_shared[2]", "in_constant[2]", "in_local[1]", "in_shared == &tile[1]", "in_local == own + 1"]
    commands = ["break kernels.cu@call if blockIdx.x == 1", "run", *(f"print {name}" for name in names)]
    session = debugger.cuda("full mix", *commands, "step", "print *other")
    assert session.values() == ["68", "6", "30", "2", "true", "true", "{x = 1.5, y = {2, 3}}"]


def test_each_thread_has_its_own_values(debugger):
    commands = ["break kernels.cu@fill if threadIdx.x == 3", "run", "set var own[0] = 9", "cuda thread 2", "print own"]
    session = debugger.cuda("full mix", *commands, "cuda thread 4", "print count", "cuda thread 3", "print own")
    assert session.values() == ["{1, 2, 2}", "2", "{9, 2, 2}"]


def test_a_value_follows_the_path_that_the_thread_took(debugger):
    commands = ["break kernels.cu@after_continue", "break kernels.cu@otherwise", "run", "print sum"]
    commands += ["continue", "print sum", "continue", "print sum", "continue", "print x", "info address x"]
    session = debugger.cuda("full paths", *commands)
    assert session.values() == ["100", "107", "114", "4"]
    assert 'Symbol "x" is' in session.answer("info address x")


def test_the_host_sees_device_memory(debugger):
    assert debugger.cuda("full mix", "break app.cu@print", "run", "print *out@2").values() == ["{70, 68}"]


def test_an_assignment_changes_the_result(debugger):
    commands = ["tbreak kernels.cu@read", "run", "set var tile[30] = 1000", "tbreak kernels.cu@store", "continue"]
    session = debugger.cuda("full mix", *commands, "set var mirrored = 500", "continue")
    assert "cudaSuccess 508 1008" in session.answer("continue", 1)
    session = debugger.cuda("full step", "tbreak kernels.cu@loop", "run", "set var out[40] = 5", "continue")
    assert "cudaSuccess 5 41" in session.answer("continue")


def test_only_host_code_can_call_a_function(debugger):
    commands = ["tbreak kernels.cu@base", "tbreak app.cu@print", "run", "call factorial(3)", "print n", "continue"]
    session = debugger.cuda("full recurse", *commands, "print (int) abs(-3)", "continue")
    assert "Cannot call functions" in session.answer("call factorial(3)")
    assert session.values() == ["4", "3"]
    assert "cudaSuccess 24" in session.answer("continue", 1)


def test_separately_compiled_code_keeps_its_variables(debugger):
    commands = ["break helpers.cu@square if value == 5", "run", "backtrace", "next", "print product", "up", "print own"]
    session = debugger.cuda("linked", *commands)
    assert session.frames() == [("square", "helpers.cu@square"), ("squares", "linked.cu@squares")]
    assert session.values() == ["25", "5"]


def test_a_bundle_keeps_its_variables(debugger):
    sources = [debugger.sources / "kernels.cu", debugger.sources / "helpers.cu"]
    assert debugger.call("build", "--debug", *sources, "-o", "k.twb").returncode == 0
    launch = [debugger.twinwarp, "launch", "k.twb", "step", "--grid", "1", "--block", "4", "out:y.npy:int32:64", "9"]
    session = debugger.session(launch, "break kernels.cu@loop if i == 4 && threadIdx.x == 2", "run", "print sum")
    assert session.values() == ["12"]
    launch = [debugger.twinwarp, "launch", "k.twb", "insist", "--grid", "1", "--block", "32", "9"]
    session = debugger.session(launch, "run", "backtrace", "print own")
    assert session.frames() == [("insist", "kernels.cu@assert")]
    assert session.values() == ["9"]
