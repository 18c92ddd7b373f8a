from wassa_tf.cli import main

main()
