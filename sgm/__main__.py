from sgm.cli.main import sgm

sgm(prog_name="sgm")
