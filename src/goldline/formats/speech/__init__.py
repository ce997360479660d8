"""The formats of speech recognition, subtitles and fieldwork, most of which give each text its time."""
