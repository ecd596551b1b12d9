version: 1.2
workflows:
- name: main
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /lesson-xor.ga
  testParameterFiles:
  - /lesson-xor-tests.yml
  authors:
  - name: The galaxy-fnn contributors
