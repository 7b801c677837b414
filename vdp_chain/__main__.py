from vdp_chain.cli.main import main

main()
