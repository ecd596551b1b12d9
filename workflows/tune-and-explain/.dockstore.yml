version: 1.2
workflows:
- name: main
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /tune-and-explain.ga
  testParameterFiles:
  - /tune-and-explain-tests.yml
  authors:
  - name: The galaxy-fnn contributors
